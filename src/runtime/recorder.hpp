// The tape that a device is recording, and the storages on it. One lock guards both, and is never
// held while anything is planned, compiled or waited for.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/spin_lock.hpp"
#include "ir/tape.hpp"
#include "runtime/cutter.hpp"
#include "runtime/deferred_errors.hpp"
#include "runtime/storage.hpp"

namespace ndgpu {

/// What an entry does, apart from its operands.
struct Action {
  Primitive primitive = Primitive::map;
  Op op = Op::copy;
  DType dtype = bool_;
  /// For `Op::snippet`, all but the inputs.
  const SnippetCall* call = nullptr;
  /// See `EntryOrigin`.
  bool is_update = false;
};

class Capture;

/// Whose work a tape holds. Nothing fuses across streams, or into or out of a capture.
struct Turn {
  /// Null for the device's first stream.
  const Lane* lane = nullptr;
  Capture* capture = nullptr;
  bool operator==(const Turn&) const = default;
};

/// An operand of an entry that is being recorded. It has no defaults, which would be written for
/// every operation and never read.
struct Argument {
  AccessKind kind;
  DType dtype;
  Storage* storage;
  const Layout* view;
  ElementBits bits;
};

/// A tape, with a reference to each of its storages.
struct Batch {
  Tape tape;
  std::vector<Storage*> storages;
  Turn turn;
  /// The bytes of inputs that were uploaded and dropped while it was recorded, less the largest.
  /// Eager execution would have freed them, so they count against `memory_budget`.
  int64_t retained_bytes = 0;
};

class Recorder {
 public:
  explicit Recorder(Engine& engine) : engine_(engine) {}

  /// A storage with one reference and no buffer. A `blank` one is given that by its first write.
  Storage* make_storage(int64_t size, DType dtype, bool blank = false);
  /// For fork handlers.
  SpinLock& get_mutex() { return mutex_; }
  /// Takes back a storage that has no references and no buffer.
  void recycle(Storage* storage) noexcept;

  /// Adds an entry whose result is a new storage of `size` elements, returned with one reference.
  /// These two do nothing if the tape is full, or another turn's.
  Storage* append(Turn turn, const Action& action, std::span<const Argument> inputs,
                  const Layout& view, DType dtype, int64_t size);
  bool append_into(Turn turn, const Action& action, std::span<const Argument> inputs,
                   const Argument& out);
  /// Adds a copy even to a tape that is full, but not to another turn's.
  bool append_copy(Turn turn, const Argument& from, const Argument& to);
  /// Needs the launch lock.
  Turn turn() const { return current_.turn; }
  uint64_t next_serial() const {
    const std::lock_guard lock(mutex_);
    return next_serial_;
  }
  /// The bytes that nothing but the tape keeps alive. Needs the launch lock.
  int64_t orphaned_bytes() const;

  std::optional<Range> range_of(const Storage& storage) const;
  void set_range(Storage& storage, const std::optional<Range>& range);
  /// Adds to the doubts of `storage`. The check is to give `measured`, if any, its range.
  void watch(Storage& storage, Mask doubts, Storage* measured, int check);
  /// Visits, for the last time, each storage that has been in doubt or measured.
  void settle(const std::function<void(Storage&)>& visit);

  /// Whether the tape writes one of the storages, or reads one that is to be written. What is known
  /// of those is forgotten.
  bool is_in_the_way(std::span<const Use> uses);
  /// Whether the tape writes `storage`, and that has one element.
  bool is_pending_value(const Storage& storage) const {
    const std::lock_guard lock(mutex_);
    return storage.pending && storage.size == 1;
  }

  struct Element {
    Storage* storage;
    int64_t offset;
  };
  /// Where the single element of `storage` is to be copied from, if that is all its pending work
  /// comes to. Needs the launch lock, which keeps the result alive.
  std::optional<Element> source_of(const Storage& storage) const;

  /// Moves the tape into the empty `batch`, and marks what must be kept. Recipes that are not
  /// `wanted` stay behind. Returns false if there is nothing to run, or none of `wanted` is
  /// pending. The next tape is `next`'s.
  bool take(Batch& batch, std::span<Storage* const> wanted, Turn next);
  /// The tape that `take` would give; empty if `wanted` is not pending.
  Tape peek(const Storage& wanted) const;
  /// Drops the batch's references and empties it.
  void finish(Batch& batch, MemoryPool& pool) noexcept;

 private:
  Storage* new_storage(int64_t size, DType dtype);
  void recycle_locked(Storage* storage) noexcept;
  void append_locked(const Action& action, std::span<const Argument> inputs, Storage& out,
                     DType dtype, const Layout& view, bool fresh);
  /// Returns where the inputs go.
  Access* add_call(Entry& entry, const SnippetCall& call, size_t input_count);
  void watch_locked(Storage& storage, Mask doubts);
  void enlist(Storage& storage, bool exists);
  std::uint16_t view_number(const Layout& view, std::uint16_t guess);
  void hold_back_recipes(Batch& batch, std::span<Storage* const> wanted);

  Engine& engine_;
  mutable SpinLock mutex_;
  Batch current_;
  Cutter cutter_;
  bool full_ = false;
  uint64_t next_serial_ = 0;
  /// What `next_serial_` was when the tape got its first entry.
  uint64_t first_serial_ = 0;
  bool has_large_result_ = false;
  std::vector<std::unique_ptr<Storage>> spare_storages_;
  std::vector<Storage*> watched_;
};

}  // namespace ndgpu
