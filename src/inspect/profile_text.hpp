// A profile as a table, and as a trace.
#pragma once

#include "ndgpu/inspect.hpp"

namespace ndgpu {

struct ProfileData {
  struct Event {
    int row = 0;
    int track = 0;
    double start = 0;
    double seconds = 0;
  };
  std::vector<ProfileRow> rows;
  std::vector<std::string> tracks;
  std::vector<Event> events;
};

std::string table_of(std::span<const ProfileRow> rows);
/// In the Trace Event Format's JSON.
std::string trace_of(const ProfileData& data);

}  // namespace ndgpu
