// Spreads poison, and looks for it.
#include "device/poison.hpp"

namespace ndgpu {

const Poison::Zone* Poison::zone_of(void* handle) {
  if (mode_ != poisoning) zones_.clear();
  mode_ = poisoning;
  const auto found = zones_.find(handle);
  return found != zones_.end() ? &found->second : nullptr;
}

void Poison::spread(void* handle, int64_t used, int64_t capacity) {
  if (!covers(handle)) {
    order_.use(handle, true);
    order_.driver().upload(handle, std::string(capacity, poison).data(), capacity);
  }
  zones_[handle] = {used, capacity};
}

bool Poison::covers(void* handle) {
  const Zone* zone = zone_of(handle);
  return zone != nullptr && zone->first == 0;
}

bool Poison::is_intact(void* handle) {
  const Zone* zone = zone_of(handle);
  if (zone == nullptr || zone->first == zone->end) return true;
  std::string bytes(zone->end - zone->first, poison);
  order_.use(handle, false);
  order_.driver().download(bytes.data(), handle, zone->first, std::ssize(bytes));
  if (bytes.find_first_not_of(poison) == std::string::npos) return true;
  forget(handle);
  return false;
}

}  // namespace ndgpu
