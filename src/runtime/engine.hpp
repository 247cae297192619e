// Everything that belongs to one device: its driver, memory, tape and plans.
//
// There are two locks. The recorder's is held only to add to the tape or to take it. The launch
// lock puts flushes and copies in order, so a thread that compiles or waits holds up no recording.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "core/dtype.hpp"
#include "core/environment.hpp"
#include "device/compiler.hpp"
#include "driver/fork.hpp"
#include "library/libraries.hpp"
#include "ndgpu/array.hpp"
#include "ndgpu/generator.hpp"
#include "runtime/executor.hpp"
#include "runtime/index_checks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/turns.hpp"

namespace ndgpu {

inline Argument argument_of(const Array& array, const Layout& view) {
  return {AccessKind::array, array.dtype(), array.storage(), &view};
}
inline Argument argument_of(const Array& array) { return argument_of(array, array.layout()); }
inline Argument argument_of(const Scalar& scalar, DType dtype) {
  return {AccessKind::scalar, dtype, nullptr, nullptr, encode(scalar, dtype)};
}
inline Argument index_argument(const Layout& view) {
  return {AccessKind::index, int64, nullptr, &view};
}

/// Whether operations are recorded, rather than run at once.
inline std::atomic<bool>& fusion_enabled() {
  static std::atomic<bool> enabled = environment_number("NDGPU_FUSE", 0).value_or(1) != 0;
  return enabled;
}

/// Throws the error of the first of `storages` that has one. It needs their launch lock.
inline void raise_storage_errors(std::span<Storage* const> storages) {
  for (const Storage* storage : storages) {
    if (storage->has_error()) [[unlikely]]
      raise_error(storage->get_extension().error);
  }
}

/// Launches what is pending on every device.
void flush_all();

/// Work that is launched at once rather than recorded: a library's call, or a user's kernel. It
/// takes the driver's handle for each storage that it uses, and must own all else that it needs,
/// since a capture runs it again.
using Opaque = std::function<void(std::span<void* const>, std::span<const ElementBits> scalars)>;

/// A mutex that refuses, in a forked child, to guard what did not survive the fork.
class LaunchMutex {
 public:
  void lock() {
    if (spoilt_) [[unlikely]]
      refuse_after_fork();
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }
  bool is_spoilt() const { return spoilt_; }
  void invalidate_after_fork() {
    reclaim(mutex_);
    spoilt_ = true;
  }

 private:
  std::mutex mutex_;
  bool spoilt_ = false;
};

class Engine {
 public:
  /// The CPU.
  Engine();
  Engine(std::string name, std::unique_ptr<GpuDriver> driver);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  const std::string& name() const { return name_; }
  const DeviceInfo& info() const { return info_; }
  PlanLimits limits() const { return backend_->limits(); }
  library::Libraries& libraries() { return libraries_; }
  bool is_cpu() const { return gpu_ == nullptr; }
  /// Whether the driver's handles are addresses, as all but OpenCL's are.
  bool has_pointers() const { return is_cpu() || gpu_->gpu_info().dialect == Dialect::cuda; }
  /// What a driver queues must be asked of it under the launch lock.
  Driver& driver() const { return *driver_; }
  /// These two are not for the CPU.
  GpuDriver& gpu() const {
    if (!is_usable()) refuse_after_fork();
    return *gpu_;
  }
  Compiler& compiler() const {
    if (!is_usable()) refuse_after_fork();
    return *compiler_;
  }
  MemoryPool& pool() { return pool_; }
  Stats stats() const;
  void check_dtype(DType dtype) const {
    if (!info_.has_float64 && needs_float64(dtype)) refuse(dtype);
  }

  /// Records an entry whose result is new, and dense under `layout`. A reduction writes it through
  /// `view`. If `layout` is empty there is nothing to record.
  Array record(const Action& action, std::span<const Argument> inputs, Layout&& layout, DType dtype,
               Mutability mutability, const Layout* view = nullptr) {
    check_dtype(action.dtype);
    check_dtype(dtype);
    const int64_t size = layout.size();
    if (is_routine(action.primitive)) pool_.check_size(size * itemsize(dtype));
    note_site();
    const Turn turn = turn_on(*this);
    Storage* storage = size == 0 ? recorder_.make_storage(0, dtype) : nullptr;
    while (storage == nullptr) {
      storage =
          recorder_.append(turn, action, inputs, view != nullptr ? *view : layout, dtype, size);
      if (storage == nullptr) make_way(turn);
    }
    Array result(storage, std::move(layout), dtype, mutability);
    if (is_urgent(inputs)) flush_result(storage);
    return result;
  }
  /// An array of the dense `layout` with no contents. An element must be written before it is read.
  Array blank(Layout layout, DType dtype);
  /// Records a map, a scan or a scatter into `out`, which no input may overlap in part.
  void record_into(const Action& action, std::span<const Argument> inputs, const Array& out);
  /// Records a copy of one element into a result that is being built. It checks for no interrupt
  /// and raises no deferred error, so the caller may hold a lock.
  void record_element_copy(const Array& from, const Array& to);
  /// Reserves blocks of a generator's, and returns its key and the first block's number, as scalars
  /// that a replay knows to renew.
  std::array<ElementBits, 2> draw(Generator& generator, uint64_t blocks);
  /// Launches what stands in the step's way, then the step.
  void launch(std::string_view name, const Opaque& step, std::span<const Use> uses,
              std::span<const ElementBits> scalars = {});

  /// Launches the tape, if any of `wanted` is pending or none is given. Throws the calling
  /// thread's deferred error, or that of any of `wanted` that could not be computed.
  void flush(std::span<Storage* const> wanted = {});
  /// Launches the tape if `storage` is pending, and returns whether it was computed. It raises no
  /// deferred error.
  bool try_compute(Storage& storage);
  /// Launches the tape, and gives the next one to `turn`.
  void make_way(Turn turn);
  void synchronize();

  /// A new array of the dense `layout`, with a buffer whose contents are whatever was there.
  Array unfilled(Layout layout, DType dtype);
  /// The same, copied from the host.
  Array upload(const void* data, Layout layout, DType dtype);
  /// Copies out `count` of a storage's elements, from number `first`.
  void download(void* destination, Storage& storage, int64_t first, int64_t count);
  /// The same for `IndexChecks`, which holds its lock: it settles no checks, checks for no
  /// interrupt, and raises only the storage's own error.
  void copy_out(void* destination, Storage& storage, int64_t first, int64_t count);
  /// Queues a copy between dense elements of this device and of the CPU's pinned memory.
  void transfer(const Array& here, const Array& pinned, bool to_host);

  /// Launches the tape, then returns `call(driver, order)` under the launch lock, with the lane's
  /// queue as the current one.
  template <class Call>
  auto on_lane(const Lane* lane, const Call& call) {
    note_site();
    Lock lock(launch_mutex_);
    flush_locked({}, &lock);
    enter(lane);
    return call(*driver_, order_);
  }
  /// Ends all use of a lane's queue. Its work goes on.
  void retire(const Lane& lane);

  /// Launches all that is pending, and lets others touch the storage's memory until `unshare`.
  /// Returns the driver's handle, which work on `stream` may then use; see `Driver::hand_over`.
  void* share(Storage& storage, std::intptr_t stream);
  /// It makes no call to the driver, since another library may be calling back from one.
  void unshare(Storage& storage, bool on_other_stream) noexcept;
  /// Makes later work on the storage wait for what is queued on another library's stream.
  void take_over(const Storage& storage, std::intptr_t stream);
  /// A storage of one reference over another library's memory.
  Storage* adopt(const char* operation, void* handle, int64_t size, DType dtype);
  /// Whether two storages are one, or are shared and lie over the same memory.
  bool overlap(const Storage& a, const Storage& b) const;
  void begin_exclusive(const Array& x);
  void end_exclusive(const Array& x);
  NativeQueue native() const { return driver_->native(); }

  /// The tape that a read of the storage would launch, and a kernel's source; see `Backend`.
  Tape pending_tape(const Storage& wanted) const { return recorder_.peek(wanted); }
  std::string source_of(const KernelIr& kernel) const { return backend_->source_of(kernel); }
  /// For a checker, under the launch lock: runs a tape on storages of its own, which start from
  /// `contents`, and copies back those that it writes and keeps. Its launches are not counted.
  void run_aside(const Tape& tape, std::span<std::string* const> contents);

  IndexChecks& index_checks() { return index_checks_; }
  std::optional<Range> range_of(const Array& array);
  void set_range(const Array& array, const Range& range) {
    recorder_.set_range(*array.storage(), range);
  }
  /// Takes the launch lock, and finishes any suspended batch.
  std::unique_lock<LaunchMutex> hold_launches();

  /// Takes and releases every lock of the CPU's engine, so that a forked child can use it.
  void lock_for_fork();
  void unlock_after_fork();
  /// For the child, in which a GPU's engine can only free its arrays.
  void after_fork();
  /// Settles the index checks that no wait has settled, so that their errors are reported.
  void settle_before_exit() noexcept;
  bool is_usable() const { return !launch_mutex_.is_spoilt(); }

  /// Frees a storage whose last reference is gone.
  void destroy(Storage* storage) noexcept;

 private:
  friend class Capture;
  using Lock = std::unique_lock<LaunchMutex>;

  /// Whether an entry with these operands must be launched before its call returns.
  bool is_urgent(std::span<const Argument> operands) const {
    const auto is_exposed = [](const Argument& it) {
      return it.storage != nullptr && it.storage->is_exposed();
    };
    return !fusion_enabled().load(std::memory_order_relaxed) ||
           (shares_.load(std::memory_order_relaxed) != 0 &&
            std::ranges::any_of(operands, is_exposed));
  }
  /// Memory that comes back from another stream may still be in use there.
  void await_borrowers() {
    if (borrowers_busy_.load(std::memory_order_relaxed) && borrowers_busy_.exchange(false))
      driver_->synchronize_all_streams();
  }
  bool needs_ordering(std::intptr_t stream) const {
    return stream != no_stream && (stream == 0 || std::bit_cast<void*>(stream) != driver_->queue());
  }
  [[noreturn]] void refuse(DType dtype) const;
  /// Launches the entry that was just recorded, if `is_urgent`.
  void flush_result(Storage* result);
  /// Waits for all the queues, without the launch lock.
  void finish_launched();

  // These need the launch lock. Those that are given it as `interruptible` release it between time
  // slices, to check for interrupts.
  void enter(const Lane* lane) { order_.enter(lane != nullptr ? *lane : first_lane_); }
  /// The next tape is `next`'s, or by default the same turn's. Failures are left in the storages
  /// and the deferred errors. Returns whether the lock was held throughout.
  bool flush_locked(std::span<Storage* const> wanted, Lock* interruptible = nullptr,
                    std::optional<Turn> next = {});
  void run_batch(bool may_suspend);
  /// An interrupt can leave a batch suspended, and it comes before any other use of the device.
  void finish_suspended_batch(Lock* interruptible = nullptr) {
    if (executor_.is_suspended()) [[unlikely]]
      resume_batch(interruptible);
  }
  void resume_batch(Lock* interruptible);
  /// Launches the pending work that must come before these uses, and throws their errors.
  void clear_way(std::span<const Use> uses, Lock* interruptible = nullptr);
  void launch_locked(Lock& lock, std::string_view name, const Opaque& step,
                     std::span<const Use> uses, std::span<const ElementBits> scalars);
  void allocate(Storage& storage, Lock& lock);
  /// Calls `work`, which touches the storages. Host memory among them is waited for.
  template <class Work>
  void touching(std::span<Storage* const> storages, const Work& work) {
    if (shares_.load(std::memory_order_relaxed) == 0) return work();
    touching_shared(storages, std::cref(work));
  }
  void touching_shared(std::span<Storage* const> storages, const std::function<void()>& work);
  void wait_for_read();
  void copy_out_locked(void* destination, Storage& storage, int64_t first, int64_t count,
                       Lock* interruptible);
  /// Returns false if the lock was released meanwhile, and so another read may have used the
  /// mailbox.
  bool read_by_mail(void* destination, Storage& value, Lock* interruptible);
  void read_element(void* destination, const Storage& storage, int64_t element);

  static constexpr int64_t page_bytes = 4096;
  static constexpr int64_t most_pages = 4096;

  std::string name_;
  std::unique_ptr<Driver> driver_;
  const DeviceInfo& info_;
  GpuDriver* gpu_ = nullptr;
  const Lane first_lane_{0, driver_->queue()};
  StreamOrder order_{*driver_, name_};
  Counters counters_;
  MemoryPool pool_{order_};
  std::unique_ptr<Compiler> compiler_;
  library::Libraries libraries_;
  std::unique_ptr<Backend> backend_;
  Recorder recorder_{*this};

  /// The sum of its storages' shares.
  std::atomic<int64_t> shares_ = 0;
  std::atomic<bool> borrowers_busy_ = false;

  LaunchMutex launch_mutex_;
  SmallArrayEviction eviction_{pool_};
  QueueThrottle throttle_{*driver_};
  Executor executor_{*backend_, pool_, counters_, eviction_, throttle_};
  Batch batch_;
  // Kept between steps, so that one allocates nothing.
  std::vector<Storage*> step_storages_;
  std::vector<void*> step_handles_;
  /// An array for each `begin_exclusive` that has not ended.
  std::vector<Array> vouched_;
  /// Pieces of device memory that single elements were read from, by version and place.
  LruCache<std::string> pages_{most_pages};
  int64_t uploaded_since_check_ = 0;
  IndexChecks index_checks_{*this, recorder_};
};

}  // namespace ndgpu
