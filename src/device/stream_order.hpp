// Keeps program order between a device's queues.
//
// The work that a queue is given between two changes of queue is a stint, and a marker ends it.
// Each buffer remembers the stint that last wrote it and those that have read it since, so work
// waits only for the stints that it conflicts with. None of this starts until there is a second
// queue.
#pragma once

#include <unordered_map>
#include <vector>

#include "driver/driver.hpp"

namespace ndgpu {

/// A queue, under a number that is never used again. The driver's first has 0.
struct Lane {
  uint64_t number = 0;
  void* queue = nullptr;
};

/// Used under the engine's launch lock.
class StreamOrder {
 public:
  StreamOrder(Driver& driver, const std::string& device) : driver_(driver), device_(device) {}

  Driver& driver() const { return driver_; }
  /// The device's name.
  const std::string& device() const { return device_; }

  /// Makes a new queue the current one. It comes after all the work from before there were two.
  Lane add(void* queue);
  /// Makes the lane's queue the driver's current one.
  void enter(const Lane& lane) {
    if (lane.number != lane_) change_lane(lane);
  }
  uint64_t lane() const { return lane_; }
  bool is_on() const { return stint_ != nullptr; }

  /// The current queue is about to use a buffer, or anything else that has an address.
  void use(const void* handle, bool writes) {
    if (stint_) use_among_several(handle, writes);
  }
  /// Whether the current queue could overwrite the buffer without waiting.
  bool is_free(const void* handle) const;
  /// So that whoever needs the work so far does not wait for what comes after it.
  std::shared_ptr<Marker> end_stint();
  /// Markers behind all the work so far; none if there is only the first queue.
  std::vector<std::shared_ptr<Marker>> ends();

 private:
  struct Stint {
    uint64_t lane = 0;
    /// Null while it is the current one.
    std::shared_ptr<Marker> end;
    /// The last lane to have waited for it.
    uint64_t follower = lane;
  };
  using Stints = std::vector<std::shared_ptr<Stint>>;
  struct Uses {
    std::shared_ptr<Stint> write;
    Stints reads;
  };

  void change_lane(const Lane& lane);
  void use_among_several(const void* handle, bool writes);
  void follow(Stint& stint);
  /// Keeps the latest stint of each lane, and not many that are over.
  static void remember(Stints& stints, const std::shared_ptr<Stint>& stint);
  void forget_idle_buffers();

  Driver& driver_;
  const std::string& device_;
  uint64_t lane_ = 0;
  uint64_t last_lane_ = 0;
  std::shared_ptr<Stint> stint_;
  std::shared_ptr<Marker> origin_;
  Stints latest_;
  std::unordered_map<const void*, Uses> uses_;
  size_t next_sweep_ = 0;
};

}  // namespace ndgpu
