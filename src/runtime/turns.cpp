// What each thread has chosen.
#include "runtime/turns.hpp"

#include <list>

#include "core/error.hpp"
#include "runtime/capture.hpp"

namespace ndgpu {
namespace {

thread_local std::list<std::pair<const Engine*, std::shared_ptr<StreamState>>> streams;
thread_local Capture* capture = nullptr;

}  // namespace

StreamState::StreamState(Engine& owner, Owned own_queue)
    : engine(owner), queue(std::move(own_queue)) {
  if (engine.is_cpu()) return;
  reasons_to_ask |= 1;
  lane =
      engine.on_lane(nullptr, [&](Driver&, StreamOrder& order) { return order.add(queue.get()); });
}

StreamState::~StreamState() {
  try {
    if (!engine.is_cpu()) engine.retire(lane);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait raises it again.
  }
}

std::shared_ptr<StreamState>& chosen_stream(const Engine& engine) {
  for (auto& [owner, stream] : streams) {
    if (owner == &engine) return stream;
  }
  return streams.emplace_back(&engine, nullptr).second;
}

Turn ask_turn(Engine& engine) {
  if (capture != nullptr) capture->bind(engine);
  return {lane_of(chosen_stream(engine)), capture};
}

Capture* chosen_capture() { return capture; }

void choose_capture(Capture* next) {
  capture = next;
  reasons_to_ask += next != nullptr ? 2 : -2;
}

void refuse_in_capture(const char* what) {
  if (capture != nullptr)
    fail(ErrorKind::device, "capture: ", what, " cannot be replayed; do it outside the function");
}

}  // namespace ndgpu
