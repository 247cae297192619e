// The part of an engine that launches work which is not on the tape.
#include "core/error.hpp"
#include "runtime/capture.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {
namespace {

/// Meanwhile the storages keep their buffers, and no recipe is left to read them later.
class Pins {
 public:
  Pins(std::span<const Use> uses, bool only_written) : uses_(uses), only_written_(only_written) {
    add(1);
  }
  Pins(const Pins&) = delete;
  Pins& operator=(const Pins&) = delete;
  ~Pins() { add(-1); }

 private:
  void add(int count) const {
    for (const Use& it : uses_) it.storage->shares += it.writes || !only_written_ ? count : 0;
  }

  std::span<const Use> uses_;
  bool only_written_;
};

}  // namespace

void Engine::clear_way(std::span<const Use> uses, Lock* interruptible) {
  finish_suspended_batch(interruptible);
  await_borrowers();
  if (recorder_.is_in_the_way(uses)) {
    // Until they have buffers, the planner must be free to give them some.
    std::vector<Storage*> wanted(uses.size());
    std::ranges::transform(uses, wanted.begin(), &Use::storage);
    flush_locked(wanted, interruptible);
    const Pins pins(uses, true);
    if (recorder_.is_in_the_way(uses)) flush_locked({});
  }
  for (const Use& use : uses) {
    raise_storage_errors({&use.storage, 1});
    eviction_.restore(*use.storage);
  }
}

void Engine::launch(std::string_view name, const Opaque& step, std::span<const Use> uses,
                    std::span<const ElementBits> scalars) {
  note_site();
  index_checks_.raise_errors(uses);
  const Turn turn = turn_on(*this);
  Lock lock(launch_mutex_);
  clear_way(uses, &lock);
  if (turn.capture != nullptr) turn.capture->add_step(name, step, uses, scalars);
  enter(turn.lane);
  launch_locked(lock, name, step, uses, scalars);
  backend_->submit();
}

void Engine::launch_locked(Lock& lock, std::string_view name, const Opaque& step,
                           std::span<const Use> uses, std::span<const ElementBits> scalars) {
  step_storages_.clear();
  step_handles_.clear();
  int64_t work = 0;
  for (const auto [storage, writes, bytes] : uses) {
    if (!std::ranges::contains(step_storages_, storage)) step_storages_.push_back(storage);
    eviction_.restore(*storage);
    step_handles_.push_back(storage->buffer.handle);
    order_.use(storage->buffer.handle, writes);
    if (writes) pool_.mark_written(storage->buffer);
    if (writes) eviction_.track(*storage);
    work += storage->bytes();
  }
  counters_.launches.fetch_add(1, std::memory_order_relaxed);
  const auto describe = [&] {
    Activity it{.name = std::string(name)};
    for (const Use& use : uses) it.bytes += use.bytes != 0 ? use.bytes : use.storage->bytes();
    it.arguments = [&] {
      std::string text;
      for (const Use& use : uses)
        text += text_of(text.empty() ? "" : ", ", use.writes ? "out " : "", use.storage->dtype, '[',
                        use.storage->size, ']');
      return text;
    };
    return it;
  };
  const auto run = [&](std::span<void* const> handles) {
    observe(order_, describe, [&] { step(handles, scalars); });
  };
  if (!is_cpu()) {
    touching(step_storages_, [&] { run(step_handles_); });
    return throttle_.add(work);
  }
  // The CPU's libraries take long, and may call back into Python.
  touching(step_storages_, [] {});
  const std::vector<void*> handles = step_handles_;
  const Pins pins(uses, false);
  lock.unlock();
  run(handles);
  lock.lock();
  finish_suspended_batch();
}

void Engine::run_aside(const Tape& tape, std::span<std::string* const> contents) {
  std::vector<Storage> storages(contents.size());
  const Owned ending(nullptr, [&, launches = counters_.launches.load()](void*) {
    for (const Storage& it : storages) pool_.release(it.buffer);
    counters_.launches = launches;
  });
  Batch batch{tape};
  for (size_t i = 0; i < contents.size(); ++i) {
    batch.storages.push_back(&storages[i]);
    if (!tape.storages[i].exists) continue;
    storages[i].buffer = pool_.allocate(std::ssize(*contents[i]));
    driver_->upload(storages[i].buffer.handle, contents[i]->data(), std::ssize(*contents[i]));
  }
  executor_.run(batch);
  raise_storage_errors(batch.storages);
  for (size_t i = 0; i < contents.size(); ++i) {
    const auto writes_storage = [i](const Entry& entry) { return entry.out.source == i; };
    if (!tape.storages[i].kept || std::ranges::none_of(tape.entries, writes_storage)) continue;
    contents[i]->resize(tape.storages[i].size * itemsize(tape.storages[i].dtype));
    driver_->download(contents[i]->data(), storages[i].buffer.handle, 0, std::ssize(*contents[i]));
  }
}

void Engine::touching_shared(std::span<Storage* const> storages,
                             const std::function<void()>& work) {
  for (Storage* storage : storages) {
    StorageExtension* extension = storage != nullptr ? storage->extension.load() : nullptr;
    if (extension == nullptr) continue;
    if (extension->mapped && has_inherited_drivers()) refuse_after_fork();
    for (const Transfer& transfer : extension->transfers) transfer.end->wait();
    extension->transfers.clear();
    if (extension->host != nullptr) gpu_->give_to_device(storage->buffer.handle, extension->host);
  }
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  for (const Storage* it : storages) {
    if (it != nullptr && it->get_extension().host != nullptr)
      gpu_->give_to_host(it->buffer.handle, it->bytes());
  }
  if (error) std::rethrow_exception(error);
}

void Engine::transfer(const Array& here, const Array& pinned, bool to_host) {
  Engine& cpu = pinned.device().engine();
  Storage& host = *pinned.storage();
  const int64_t size = itemsize(here.dtype());
  Transfer it{nullptr, pinned.layout().offset * size, here.nbytes(), to_host};
  const Use use{here.storage(), !to_host};
  index_checks_.raise_errors({&use, 1});
  note_site();
  // No other code takes both locks.
  const std::lock_guard host_lock(cpu.launch_mutex_);
  cpu.clear_way(std::array{Use{&host, to_host}});
  const std::lock_guard lock(launch_mutex_);
  clear_way({&use, 1});
  enter(turn_on(*this).lane);
  std::vector<Transfer>& transfers = host.get_or_create_extension().transfers;
  std::erase_if(transfers, [](const Transfer& other) { return other.end->is_reached(); });
  for (const Transfer& other : transfers) {
    if ((to_host || other.writes) && other.first < it.first + it.bytes &&
        it.first < other.first + other.bytes) {
      driver_->follow(*other.end);
    }
  }
  void* handle = use.storage->buffer.handle;
  std::byte* memory = static_cast<std::byte*>(host.buffer.handle) + it.first;
  order_.use(handle, use.writes);
  if (use.writes) pool_.mark_written(use.storage->buffer);
  const int64_t offset = here.layout().offset * size;
  touching({&use.storage, 1}, [&] {
    observe(order_, Activity::Kind::copy, to_host ? "copy to the host" : "copy to the device",
            it.bytes, [&] {
              if (to_host) return gpu_->enqueue_download(memory, handle, offset, it.bytes);
              gpu_->enqueue_upload(handle, offset, memory, it.bytes, true);
            });
  });
  it.end = order_.end_stint();
  transfers.push_back(std::move(it));
}

}  // namespace ndgpu
