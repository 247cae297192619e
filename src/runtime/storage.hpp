// The elements behind an array and its views.
#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

#include "device/memory_pool.hpp"
#include "ir/kernel.hpp"
#include "ndgpu/array.hpp"

namespace ndgpu {

class Engine;

/// Bounds on a storage's integers, by which indices can go unchecked.
struct Range {
  int64_t low = 0;
  int64_t high = 0;
  /// Whether the host supplied them as indices, so that the call can raise their errors.
  bool from_host = false;
};

/// A copy to or from some bytes of pinned memory, which may not have finished.
struct Transfer {
  std::shared_ptr<Marker> end;
  int64_t first = 0;
  int64_t bytes = 0;
  bool writes = false;
};

/// The state that few storages need. It is allocated separately, so that the others stay small.
struct StorageExtension {
  /// How many scopes vouch that, for now, no other library touches the memory.
  std::atomic<std::int32_t> vouches = 0;
  /// Whether one of the shares lasts as long as the storage does, as an import's does.
  std::atomic<bool> shared_for_good = false;
  /// An import's, if any. Its buffer has no capacity, and is not the pool's.
  std::function<void()> deleter;
  /// For unified memory, where the host finds it.
  void* host = nullptr;
  /// For the CPU's pinned memory, the GPU that pinned it.
  Engine* pinned_by = nullptr;
  /// Whether it is the CPU's view of memory that a GPU's driver mapped. A forked child lacks that.
  bool mapped = false;

  // Guarded by the engine's launch lock.
  std::vector<Transfer> transfers;
  /// Why the contents could not be computed.
  std::exception_ptr error;
  /// Whether `error` is that of an update that was skipped, so that the contents are intact.
  bool has_skipped_update = false;
};

inline const StorageExtension default_extension;

/// Its size matters to programs that hold millions of arrays, so the fields leave no padding.
struct Storage {
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { reset_extension(); }

  /// One for each `Array`, and one for each tape that it is on.
  std::atomic<std::int32_t> references = 0;
  /// How many imports and exports of its memory live. Others may then touch that at any time.
  std::atomic<std::int32_t> shares = 0;
  int64_t size = 0;
  Engine* engine = nullptr;
  /// Counts up through its engine's storages.
  uint64_t serial = 0;
  /// Null until `get_or_create_extension`.
  std::atomic<StorageExtension*> extension = nullptr;

  // Guarded by the engine's launch lock.
  union {
    /// Empty until something is stored; a later write may swap it for another.
    Buffer buffer{};
    /// In its place while `is_evicted`: the elements if they fit, else their address.
    std::array<std::byte, sizeof(Buffer)> inline_elements;
    std::byte* heap_elements;
  };
  /// See `SmallArrayEviction`.
  bool is_evicted = false;

  DType dtype = bool_;

  // Guarded by the recorder's lock.
  /// Whether the tape being recorded writes it.
  bool pending = false;
  /// Whether nothing has been recorded that writes it.
  bool blank = false;
  /// A write ends both: what is known of its values, and the check that is finding that out.
  enum class RangeSource : std::uint8_t { unknown, device, host } range_source{};
  std::int8_t measured_by = none;
  /// The view through which that tape last used it, and its number on the tape.
  std::uint16_t view = 0;
  std::int32_t number = none;
  /// Its place among the storages that the next settling must visit.
  std::int32_t watch = none;
  std::array<int64_t, 2> range_bounds{};
  /// The unsettled index checks that it depends on. It may be read without the lock.
  std::atomic<Mask> doubts = 0;

  /// Default values if it has no extension.
  const StorageExtension& get_extension() const {
    const StorageExtension* own = extension.load(std::memory_order_acquire);
    return own != nullptr ? *own : default_extension;
  }
  StorageExtension& get_or_create_extension();
  void reset_extension() noexcept {
    if (extension.load(std::memory_order_acquire) != nullptr) [[unlikely]]
      delete extension.exchange(nullptr);
  }

  std::optional<Range> get_range() const {
    if (range_source == RangeSource::unknown) return {};
    return Range{range_bounds[0], range_bounds[1], range_source == RangeSource::host};
  }
  void set_range(const Range& range) {
    range_source = range.from_host ? RangeSource::host : RangeSource::device;
    range_bounds = {range.low, range.high};
  }
  void forget_range() {
    range_source = RangeSource::unknown;
    measured_by = none;
  }

  int64_t bytes() const { return size * itemsize(dtype); }
  bool has_contents() const { return is_evicted || buffer.handle != nullptr; }
  int64_t get_capacity() const { return is_evicted ? 0 : buffer.capacity; }
  /// Leaves it without contents. The result is empty if it was evicted.
  Buffer take_buffer() noexcept {
    if (is_evicted) [[unlikely]]
      free_evicted_elements();
    return std::exchange(buffer, {});
  }
  /// Evicts it, with a copy of `elements`, and returns the buffer that it had.
  Buffer replace_buffer_with(const std::byte* elements);
  const std::byte* get_evicted_elements() const {
    return bytes() <= std::ssize(inline_elements) ? inline_elements.data() : heap_elements;
  }
  void free_evicted_elements() noexcept;

  /// What a read must raise, if anything. The error of a skipped update applies only until it has
  /// been raised once; after that the old contents are the array's value.
  std::exception_ptr get_error() const;
  bool has_error() const { return get_extension().error && get_error(); }
  bool has_lost_contents() const {
    return get_extension().error && !get_extension().has_skipped_update;
  }
  void set_error(std::exception_ptr error, bool is_skipped_update = false);
  void clear_error() {
    if (get_extension().error) set_error(nullptr);
  }

  bool is_shared() const { return shares.load(std::memory_order_relaxed) != 0; }
  /// Whether work on it must be launched before its call returns.
  bool is_exposed() const {
    return is_shared() && get_extension().vouches.load(std::memory_order_relaxed) == 0;
  }
  /// Whether the two are different storages that may yet be the same memory.
  bool may_alias(const Storage& other) const {
    return this != &other && is_shared() && other.is_shared();
  }
};

static_assert(sizeof(Storage) <= 104);

/// A new handle to a storage, as any dtype.
inline Array hold(Storage& storage, Layout layout, DType dtype, Mutability mutability) {
  storage.references.fetch_add(1, std::memory_order_relaxed);
  return {&storage, std::move(layout), dtype, mutability};
}

/// What a step that is not on the tape does to a storage.
struct Use {
  Storage* storage = nullptr;
  bool writes = false;
  /// For observers, how much of it; 0 for all.
  int64_t bytes = 0;
};

}  // namespace ndgpu
