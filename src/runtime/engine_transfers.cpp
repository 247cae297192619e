// The part of an engine that makes arrays from host memory, and copies them back.
#include <cstring>
#include <numeric>

#include "core/error.hpp"
#include "runtime/capture.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

void Engine::allocate(Storage& storage, Lock& lock) {
  finish_suspended_batch(&lock);
  await_borrowers();
  eviction_.evict();
  // Memory grows only here and in a flush, so here is where a tape must let go of dead inputs.
  uploaded_since_check_ += storage.bytes();
  if (uploaded_since_check_ > memory_budget / 4) {
    uploaded_since_check_ = 0;
    if (recorder_.orphaned_bytes() > memory_budget / 2) flush_locked({}, &lock);
  }
  const auto take = [&] {
    enter(turn_on(*this).lane);
    storage.buffer = pool_.allocate(storage.bytes());
  };
  try {
    take();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory || recorder_.orphaned_bytes() == 0) throw;
    flush_locked({}, &lock);
    take();
  }
  eviction_.track(storage);
}

Array Engine::unfilled(Layout layout, DType dtype) {
  check_dtype(dtype);
  Storage* storage = recorder_.make_storage(layout.size(), dtype);
  Array array(storage, std::move(layout), dtype, Mutability::writable);
  if (storage->size == 0) return array;
  Lock lock(launch_mutex_);
  allocate(*storage, lock);
  if (Capture* capture = turn_on(*this).capture) capture->add_allocation(*storage);
  return array;
}

Array Engine::upload(const void* data, Layout layout, DType dtype) {
  check_dtype(dtype);
  Storage* storage = recorder_.make_storage(layout.size(), dtype);
  Array array(storage, std::move(layout), dtype, Mutability::writable);
  if (storage->size == 0) return array;
  // Any byte but 0 is true to the host, and the formulas count on 1.
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  std::vector<std::uint8_t> truths;
  if (dtype == bool_ && std::reduce(bytes, bytes + storage->size, 0, std::bit_or{}) > 1) {
    truths.resize(storage->size);
    std::transform(bytes, bytes + storage->size, truths.begin(),
                   [](std::uint8_t it) { return it != 0; });
  }
  note_site();
  Lock lock(launch_mutex_);
  allocate(*storage, lock);
  observe(order_, Activity::Kind::transfer, "copy to the device", storage->bytes(), [&] {
    driver_->upload(storage->buffer.handle, truths.empty() ? data : truths.data(),
                    storage->bytes());
  });
  lock.unlock();
  if (turn_on(*this).capture == nullptr) return array;
  // Each replay starts from the same values, whatever is done to them.
  return record({Primitive::map, Op::copy, dtype}, std::array{argument_of(array)},
                Layout(array.layout()), dtype, Mutability::writable);
}

void Engine::download(void* destination, Storage& storage, int64_t first, int64_t count) {
  refuse_in_capture("reading an array on the host");
  note_site();
  index_checks_.raise_errors();
  try {
    Lock lock(launch_mutex_);
    copy_out_locked(destination, storage, first, count, &lock);
  } catch (const Error&) {
    raise_deferred_execution_error();  // Another entry of the tape failed first.
    throw;
  }
  raise_deferred_execution_error();
}

void Engine::copy_out(void* destination, Storage& storage, int64_t first, int64_t count) {
  const std::lock_guard lock(launch_mutex_);
  copy_out_locked(destination, storage, first, count, nullptr);
}

void Engine::copy_out_locked(void* destination, Storage& storage, int64_t first, int64_t count,
                             Lock* interruptible) {
  finish_suspended_batch(interruptible);
  // `x[i]` is a pending copy. While x stays as it is, the copy need not be made to be read.
  const auto element = recorder_.source_of(storage).value_or(Recorder::Element{&storage, first});
  if (recorder_.is_pending_value(*element.storage) && driver_->mailbox() != nullptr &&
      recorder_.turn().capture == nullptr && !is_poisoning() &&
      read_by_mail(destination, *element.storage, interruptible)) {
    return;
  }
  flush_locked({&element.storage, 1}, interruptible);
  raise_storage_errors({&element.storage, 1});
  const Storage& source = *element.storage;
  const int bytes = itemsize(storage.dtype);
  if (source.is_evicted) {
    std::memcpy(destination, source.get_evicted_elements() + element.offset * bytes, count * bytes);
    return;
  }
  enter(turn_on(*this).lane);
  order_.use(source.buffer.handle, false);
  if (is_observed() && !is_cpu()) wait_for_read();
  observe(order_, Activity::Kind::transfer, "copy to the host", count * bytes, [&] {
    if (count == 1 && !source.is_shared()) return read_element(destination, source, element.offset);
    touching({&element.storage, 1}, [&] {
      driver_->download(destination, source.buffer.handle, element.offset * bytes, count * bytes);
    });
  });
}

void Engine::wait_for_read() {
  observe(order_, Activity::Kind::wait, "wait to read", 0, [&] { driver_->synchronize(); });
}

// The kernel that computes the value also stores it in host memory, which saves queuing a copy.
bool Engine::read_by_mail(void* destination, Storage& value, Lock* interruptible) {
  // With two elements the write is partial, so the planner cannot swap the buffer for another.
  const Array box(recorder_.make_storage(2, value.dtype), {}, value.dtype, Mutability::writable);
  box.storage()->buffer.handle = driver_->mailbox();
  recorder_.append_copy(recorder_.turn(), {AccessKind::array, value.dtype, &value, &box.layout()},
                        argument_of(box));
  const std::array requested{&value, box.storage()};
  if (!flush_locked(requested, interruptible)) return false;
  raise_storage_errors(requested);
  wait_for_read();
  std::memcpy(destination, driver_->mailbox(), itemsize(value.dtype));
  return true;
}

void Engine::read_element(void* destination, const Storage& storage, int64_t element) {
  const int bytes = itemsize(storage.dtype);
  const int64_t within = element * bytes % page_bytes;
  const int64_t start = element * bytes - within;
  std::string key;
  append_key(key, std::array<uint64_t, 2>{storage.buffer.version, static_cast<uint64_t>(start)});
  const std::string* page = pages_.find(key);
  if (page == nullptr) {
    std::string contents(std::min(page_bytes, storage.bytes() - start), '\0');
    driver_->download(contents.data(), storage.buffer.handle, start, std::ssize(contents));
    page = &pages_.insert(std::move(key), std::move(contents));
  }
  std::memcpy(destination, page->data() + within, bytes);
}

}  // namespace ndgpu
