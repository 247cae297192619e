// Everything that belongs to one device.
#include "runtime/engine.hpp"

#include "core/error.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/loops.hpp"
#include "driver/host/host_driver.hpp"
#include "gpu/gpu_backend.hpp"
#include "runtime/capture.hpp"
#include "runtime/checker.hpp"
#include "runtime/hooks.hpp"
#include "runtime/process_events.hpp"

namespace ndgpu {

Engine::Engine()
    : name_("cpu"),
      driver_(std::make_unique<HostDriver>(cpu::instruction_set())),
      info_(driver_->info()),
      libraries_(nullptr, pool_),
      backend_(cpu::make_backend(libraries_)) {
  register_engine(*this);
}

Engine::Engine(std::string name, std::unique_ptr<GpuDriver> driver)
    : name_(std::move(name)),
      driver_(std::move(driver)),
      info_(driver_->info()),
      gpu_(static_cast<GpuDriver*>(driver_.get())),
      compiler_(std::make_unique<Compiler>(*gpu_, order_, counters_)),
      libraries_(gpu_, pool_),
      backend_(gpu::make_backend(*gpu_, *compiler_, order_, libraries_)) {
  register_engine(*this);
}

Engine::~Engine() { unregister_engine(*this); }

Stats Engine::stats() const {
  const MemoryPool::Usage usage = pool_.usage();
  return {counters_.launches, counters_.compiles, counters_.disk_hits,
          usage.in_use,       usage.peak,         usage.cached};
}

void Engine::refuse(DType dtype) const {
  fail(ErrorKind::type, name_, ": ", info_.description, " has no ", dtype, "; use ",
       dtype == float64 ? float32 : complex64, ", or another device");
}

Array Engine::blank(Layout layout, DType dtype) {
  check_dtype(dtype);
  const int64_t size = layout.size();
  pool_.check_size(size * itemsize(dtype));
  return {recorder_.make_storage(size, dtype, size != 0), std::move(layout), dtype,
          Mutability::writable};
}

void Engine::record_into(const Action& action, std::span<const Argument> inputs, const Array& out) {
  check_dtype(action.dtype);
  if (out.size() == 0) return;
  note_site();
  const Turn turn = turn_on(*this);
  while (!recorder_.append_into(turn, action, inputs, argument_of(out))) make_way(turn);
  if (is_urgent(inputs) || out.storage()->is_exposed()) flush_result(out.storage());
}

void Engine::record_element_copy(const Array& from, const Array& to) {
  const Turn turn = turn_on(*this);
  while (!recorder_.append_copy(turn, argument_of(from), argument_of(to))) {
    const std::lock_guard lock(launch_mutex_);
    flush_locked({}, nullptr, turn);
  }
}

std::array<ElementBits, 2> Engine::draw(Generator& generator, uint64_t blocks) {
  Capture* capture = turn_on(*this).capture;
  const uint64_t tag = capture != nullptr ? capture->add_draw(generator, blocks) : 0;
  return {{{generator.key(), 2 * tag}, {generator.take_blocks(blocks), 2 * tag + 1}}};
}

std::optional<Range> Engine::range_of(const Array& array) {
  const Capture* capture = turn_on(*this).capture;
  const Storage& storage = *array.storage();
  if (array.dtype() != storage.dtype || (capture != nullptr && !capture->has_made(storage)))
    return {};
  return recorder_.range_of(storage);
}

bool Engine::flush_locked(std::span<Storage* const> wanted, Lock* interruptible,
                          std::optional<Turn> next) {
  finish_suspended_batch(interruptible);
  await_borrowers();
  if (recorder_.take(batch_, wanted, next.value_or(recorder_.turn())))
    run_batch(interruptible != nullptr && get_interpreter_hooks().check_interrupt != nullptr);
  const bool was_suspended = executor_.is_suspended();
  finish_suspended_batch(interruptible);
  eviction_.evict();
  return !was_suspended;
}

void Engine::run_batch(bool may_suspend) {
  bool has_begun = false;
  try {
    if (batch_.turn.capture != nullptr) batch_.turn.capture->add_batch(batch_);
    enter(batch_.turn.lane);
    if (const auto checks = checker()) {
      for (Storage* storage : batch_.storages) eviction_.restore(*storage);
      const auto launch = [&] {
        has_begun = true;
        executor_.run(batch_);
        raise_deferred_execution_error();
      };
      touching(batch_.storages, [&] { checks->run(*this, batch_, launch); });
    } else {
      // Work on shared memory must be launched before its call returns.
      may_suspend &= shares_.load(std::memory_order_relaxed) == 0 ||
                     std::ranges::none_of(batch_.storages, &Storage::is_shared);
      touching(batch_.storages, [&] {
        has_begun = true;
        executor_.run(batch_, may_suspend);
      });
    }
  } catch (...) {
    if (!has_begun) Executor::fail_all(batch_, std::current_exception());
    recorder_.finish(batch_, pool_);
    raise_error(std::current_exception());
  }
  if (!executor_.is_suspended()) recorder_.finish(batch_, pool_);
}

void Engine::resume_batch(Lock* interruptible) {
  // While the lock is released, another thread may finish the batch, and suspend another.
  while (executor_.is_suspended()) {
    if (interruptible != nullptr) {
      interruptible->unlock();
      get_interpreter_hooks().check_interrupt();
      interruptible->lock();
      if (!executor_.is_suspended()) return;
    }
    executor_.resume(interruptible != nullptr);
    if (!executor_.is_suspended()) recorder_.finish(batch_, pool_);
  }
}

Engine::Lock Engine::hold_launches() {
  Lock lock(launch_mutex_);
  finish_suspended_batch();
  return lock;
}

void Engine::flush(std::span<Storage* const> wanted) {
  note_site();
  Lock lock(launch_mutex_);
  flush_locked(wanted, &lock);
  raise_deferred_execution_error();
  raise_storage_errors(wanted);
}

bool Engine::try_compute(Storage& storage) {
  Lock lock(launch_mutex_);
  flush_locked(std::array{&storage}, &lock);
  return !storage.has_error();
}

void Engine::flush_result(Storage* result) {
  try_compute(*result);
  raise_deferred_execution_error();
}

void Engine::make_way(Turn turn) {
  Lock lock(launch_mutex_);
  flush_locked({}, &lock, turn);
  raise_deferred_execution_error();
}

void Engine::synchronize() {
  refuse_in_capture("synchronize");
  flush();
  observe(order_, Activity::Kind::wait, "synchronize", 0, [&] { finish_launched(); });
  index_checks_.raise_errors();
}

void Engine::finish_launched() {
  if (!has_streams()) return driver_->finish(first_lane_.queue);
  Lock lock(launch_mutex_);
  const auto ends = order_.ends();
  lock.unlock();
  for (const auto& end : ends) end->wait();
  driver_->finish(first_lane_.queue);
}

void Engine::retire(const Lane& lane) {
  if (!is_usable()) return;
  const auto lock = hold_launches();
  try {
    if (recorder_.turn().lane == &lane)
      flush_locked({}, nullptr, Turn{nullptr, recorder_.turn().capture});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the results hold it.
  }
  if (order_.lane() == lane.number) enter(nullptr);
}

void Engine::lock_for_fork() {
  index_checks_.get_mutex().lock();
  launch_mutex_.lock();
  recorder_.get_mutex().lock();
  pool_.get_mutex().lock();
}

void Engine::unlock_after_fork() {
  pool_.get_mutex().unlock();
  recorder_.get_mutex().unlock();
  launch_mutex_.unlock();
  index_checks_.get_mutex().unlock();
}

void Engine::after_fork() {
  if (is_cpu()) return;
  reclaim(index_checks_.get_mutex());
  reclaim(recorder_.get_mutex());
  reclaim(pool_.get_mutex());
  launch_mutex_.invalidate_after_fork();
}

void Engine::settle_before_exit() noexcept {
  try {
    // After an interrupt, the exit should not wait for the rest of the batch.
    if (Lock lock(launch_mutex_); executor_.is_suspended()) return;
    index_checks_.settle();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the device is unusable.
  }
}

// No tape is ever the last to hold what is shared: work on that is launched at once, or while
// `vouched_` holds it. So a deleter runs here, under no lock.
void Engine::destroy(Storage* storage) noexcept {
  if (storage->get_extension().shared_for_good.load(std::memory_order_relaxed)) [[unlikely]] {
    StorageExtension& extension = storage->get_or_create_extension();
    try {
      for (const Transfer& transfer : extension.transfers) transfer.end->wait();
      finish_launched();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait raises it again.
    }
    unshare(*storage, storage->buffer.capacity != 0);
    if (extension.deleter) extension.deleter();
    storage->reset_extension();
  }
  pool_.release(storage->take_buffer());
  recorder_.recycle(storage);
}

}  // namespace ndgpu
