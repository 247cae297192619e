// Streams and events.
#include "core/error.hpp"
#include "ndgpu/stream.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

Event::Event(MaybeDevice device) : Event(Stream::current(device).record()) {}

Event::Event(Device device, const std::shared_ptr<StreamState>& stream) : device_(device) {
  refuse_in_capture("an event");
  marker_ = device.engine().on_lane(lane_of(stream),
                                    [](Driver& driver, StreamOrder&) { return driver.mark(true); });
}

bool Event::is_done() const { return marker_->is_reached(); }

void Event::synchronize() const {
  note_site();
  observe(device_.engine().pool().order(), Activity::Kind::wait, "wait for an event", 0,
          [&] { marker_->wait(); });
  device_.engine().index_checks().raise_errors();
}

double Event::seconds_since(const Event& earlier) const {
  if (device_ != earlier.device_)
    fail(ErrorKind::value, "seconds_since: the events are of ", device_.name(), " and ",
         earlier.device_.name());
  earlier.synchronize();
  synchronize();
  return marker_->seconds_since(*earlier.marker_);
}

Stream::Stream(int priority, MaybeDevice device) : device_(or_default(device)) {
  Engine& engine = device_.engine();
  state_ = std::make_shared<StreamState>(
      engine, engine.is_cpu() ? nullptr : engine.gpu().create_queue(priority));
}

Stream Stream::adopt(void* queue, MaybeDevice device) {
  Engine& engine = or_default(device).engine();
  if (engine.is_cpu()) fail(ErrorKind::value, "Stream: the CPU has no queues to adopt");
  if (queue == nullptr && !engine.has_pointers())
    fail(ErrorKind::value, "Stream: the queue is null");
  // CUDA's default stream has two names.
  if (queue == nullptr) queue = std::bit_cast<void*>(default_stream);
  return {Device(engine), std::make_shared<StreamState>(engine, engine.gpu().adopt_queue(queue))};
}

Stream Stream::current(MaybeDevice device) {
  const Device chosen = or_default(device);
  return {chosen, chosen_stream(chosen.engine())};
}

void* Stream::handle() const {
  return state_ ? state_->queue.get() : device_.engine().native().queue;
}

Stream Stream::make_current() const {
  Engine& engine = device_.engine();
  Stream previous(device_, std::exchange(chosen_stream(engine), state_));
  try {
    engine.flush();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every read of a result raises it.
  }
  return previous;
}

void Stream::wait(const Event& event) const {
  if (event.device_ != device_) return event.synchronize();
  device_.engine().on_lane(lane_of(state_),
                           [&](Driver& driver, StreamOrder&) { driver.follow(*event.marker_); });
}

}  // namespace ndgpu
