// Decides where a tape that nobody reads from is cut.
//
// Cutting every N entries would fall at a different point of the user's loop each time, and compile
// new kernels without end. Instead the cut goes where a hash of the last few operations is as low
// as it has been on this tape, which in a loop is the same point every time.
#pragma once

#include <limits>

#include "ir/tape.hpp"

namespace ndgpu {

class Cutter {
 public:
  /// Whether the tape should be cut after `entry`, which makes it `length` long.
  bool cuts_after(const Entry& entry, size_t length) {
    uint64_t signature = static_cast<uint64_t>(entry.op) << 8 | static_cast<uint64_t>(entry.dtype);
    for (const Access& access : entry.in)
      signature = signature << 2 | static_cast<uint64_t>(access.kind);
    constexpr uint64_t mixer = 0x9e3779b97f4a7c15;
    recent_ = (recent_ << (64 / window)) + (signature + 1) * mixer;
    if (length >= usual_length) return recent_ <= lowest_ || length >= most_length;
    lowest_ = length <= window ? std::numeric_limits<uint64_t>::max() : std::min(lowest_, recent_);
    return false;
  }

 private:
  static constexpr size_t window = 32;
  static constexpr size_t usual_length = 1024;
  /// Keeps every number on a tape within the 16 bits of an `Access`.
  static constexpr size_t most_length = 4096;

  uint64_t recent_ = 0;
  uint64_t lowest_ = 0;
};

}  // namespace ndgpu
