// The part of an engine that shares memory with other libraries.
#include "core/error.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

void* Engine::share(Storage& storage, std::intptr_t stream) {
  refuse_in_capture("sharing an array's memory");
  note_site();
  const Use use{&storage, true};
  index_checks_.raise_errors({&use, 1});
  Lock lock(launch_mutex_);
  clear_way({&use, 1}, &lock);
  eviction_.untrack(storage);
  pool_.mark_written(storage.buffer);
  storage.shares += 1;
  shares_ += 1;
  try {
    // Another thread may have recorded something since.
    clear_way({&use, 1});
    enter(turn_on(*this).lane);
    order_.use(storage.buffer.handle, true);
    if (storage.get_extension().mapped) touching(std::array{&storage}, [] {});
    if (needs_ordering(stream)) driver_->hand_over(stream);
  } catch (...) {
    unshare(storage, false);
    throw;
  }
  return storage.buffer.handle;
}

void Engine::unshare(Storage& storage, bool on_other_stream) noexcept {
  if (on_other_stream) borrowers_busy_ = true;
  recorder_.set_range(storage, std::nullopt);
  storage.shares -= 1;
  shares_ -= 1;
}

void Engine::take_over(const Storage& storage, std::intptr_t stream) {
  if (is_cpu() || (stream == default_stream && !has_streams())) return;
  const auto lock = hold_launches();
  enter(turn_on(*this).lane);
  if (needs_ordering(stream)) driver_->take_over(stream);
  order_.use(storage.buffer.handle, true);
}

Storage* Engine::adopt(const char* operation, void* handle, int64_t size, DType dtype) {
  check_dtype(dtype);
  driver_->check_foreign(operation, handle, size * itemsize(dtype));
  Storage* storage = recorder_.make_storage(size, dtype);
  storage->buffer.handle = handle;
  storage->get_or_create_extension().shared_for_good = true;
  storage->shares = 1;
  shares_ += 1;
  return storage;
}

bool Engine::overlap(const Storage& a, const Storage& b) const {
  if (!a.may_alias(b)) return &a == &b;
  const int64_t apart =
      std::bit_cast<int64_t>(b.buffer.handle) - std::bit_cast<int64_t>(a.buffer.handle);
  return has_pointers() ? apart < a.bytes() && -apart < b.bytes() : apart == 0;
}

void Engine::begin_exclusive(const Array& x) {
  const std::lock_guard lock(launch_mutex_);
  Storage& storage = *x.storage();
  // The planner takes different storages for different memory.
  for (const Array& it : vouched_) {
    if (it.storage() != &storage && overlap(storage, *it.storage()))
      fail(ErrorKind::value,
           "exclusive: two arrays overlap; import the memory once, and take views");
  }
  vouched_.push_back(x);
  storage.get_or_create_extension().vouches += 1;
}

void Engine::end_exclusive(const Array& x) {
  const std::lock_guard lock(launch_mutex_);
  const auto found = std::ranges::find(vouched_, x.storage(), &Array::storage);
  if (found == vouched_.end()) fail(ErrorKind::value, "exclusive: the array is in no such scope");
  vouched_.erase(found);
  x.storage()->get_or_create_extension().vouches -= 1;
  if (x.storage()->is_exposed()) clear_way(std::array{Use{x.storage(), true}});
}

}  // namespace ndgpu
