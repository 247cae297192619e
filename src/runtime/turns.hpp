// What each thread has chosen: a stream on each device, and perhaps a capture.
#pragma once

#include "runtime/recorder.hpp"

namespace ndgpu {

/// A queue other than its device's first. On the CPU it is only a name.
struct StreamState {
  Engine& engine;
  Owned queue;
  Lane lane;

  StreamState(Engine& owner, Owned own_queue);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState();
};

/// Its lowest bit is set for good once a stream is made, and the rest count the captures under way.
inline std::atomic<int> reasons_to_ask = 0;
inline bool has_streams() { return (reasons_to_ask.load(std::memory_order_acquire) & 1) != 0; }

Turn ask_turn(Engine& engine);
/// Throws if the thread is capturing work on another device.
inline Turn turn_on(Engine& engine) {
  return reasons_to_ask.load(std::memory_order_relaxed) == 0 ? Turn{} : ask_turn(engine);
}

/// Null stands for the engine's first stream.
std::shared_ptr<StreamState>& chosen_stream(const Engine& engine);
inline const Lane* lane_of(const std::shared_ptr<StreamState>& stream) {
  return stream && stream->lane.number != 0 ? &stream->lane : nullptr;
}

Capture* chosen_capture();
/// With null, ends the thread's capture.
void choose_capture(Capture* next);
void refuse_in_capture(const char* what);

}  // namespace ndgpu
