// Makes one queue wait for another where they touch the same buffer.
#include "device/stream_order.hpp"

#include <algorithm>
#include <utility>

namespace ndgpu {
namespace {

template <class Stint>
bool is_over(const Stint& stint) {
  return !stint || (stint->end && stint->end->is_reached());
}

}  // namespace

Lane StreamOrder::add(void* queue) {
  if (!stint_) {
    stint_ = std::make_shared<Stint>();
    origin_ = end_stint();
  }
  const Lane lane{++last_lane_, queue};
  change_lane(lane);
  driver_.follow(*origin_);
  return lane;
}

std::shared_ptr<Marker> StreamOrder::end_stint() {
  std::shared_ptr<Marker> end = driver_.mark(false);
  if (!stint_) return end;
  stint_->end = end;
  remember(latest_, std::exchange(stint_, std::make_shared<Stint>(lane_)));
  return end;
}

void StreamOrder::change_lane(const Lane& lane) {
  end_stint();
  *stint_ = {lane_ = lane.number};
  driver_.use_queue(lane.queue);
}

std::vector<std::shared_ptr<Marker>> StreamOrder::ends() {
  if (stint_) end_stint();
  std::vector<std::shared_ptr<Marker>> markers(latest_.size());
  std::ranges::transform(latest_, markers.begin(), &Stint::end);
  return markers;
}

void StreamOrder::remember(Stints& stints, const std::shared_ptr<Stint>& stint) {
  const auto same = std::ranges::find(stints, stint->lane, &Stint::lane);
  if (same != stints.end()) {
    *same = stint;
    return;
  }
  if (stints.size() % 16 == 15) std::erase_if(stints, is_over<std::shared_ptr<Stint>>);
  stints.push_back(stint);
}

void StreamOrder::follow(Stint& stint) {
  if (stint.lane == lane_ || stint.follower == lane_) return;
  driver_.follow(*stint.end);
  stint.follower = lane_;
}

void StreamOrder::use_among_several(const void* handle, bool writes) {
  if (uses_.size() > next_sweep_) forget_idle_buffers();
  Uses& uses = uses_[handle];
  if (uses.write) follow(*uses.write);
  if (!writes) {
    remember(uses.reads, stint_);
    return;
  }
  for (const auto& read : uses.reads) follow(*read);
  uses.reads.clear();
  uses.write = stint_;
}

bool StreamOrder::is_free(const void* handle) const {
  if (!stint_) return true;
  const auto found = uses_.find(handle);
  const auto is_behind = [&](const std::shared_ptr<Stint>& it) {
    return !it || it->lane == lane_ || it->follower == lane_ || is_over(it);
  };
  return found == uses_.end() ||
         (is_behind(found->second.write) && std::ranges::all_of(found->second.reads, is_behind));
}

void StreamOrder::forget_idle_buffers() {
  std::erase_if(uses_, [](const auto& it) {
    return is_over(it.second.write) &&
           std::ranges::all_of(it.second.reads, is_over<std::shared_ptr<Stint>>);
  });
  next_sweep_ = 2 * uses_.size() + 1024;
}

}  // namespace ndgpu
