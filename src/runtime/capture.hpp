// What one call of a function launched, kept so that it can be launched again on other arguments.
//
// The function runs for real, and its thread's tapes and opaque steps are noted as they go by. Each
// storage that they use has a slot: an argument's, one that the function made, or one from outside,
// which is held and used again as it is.
#pragma once

#include "ndgpu/functions.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

class Capture {
 public:
  /// Each argument is a storage of its own, which nothing else knows.
  Capture(std::span<const Array> arguments, const std::function<Arrays()>& function,
          Arrays& results);

  /// Any number of threads may, once it is made.
  Arrays replay(std::span<const Array> arguments) const;
  /// Whether the arrays from outside are still in use, and as the plans count on.
  bool is_current() const;
  /// False if the function left state that a replay would not: an array that it made and kept.
  bool is_replayable() const { return is_replayable_; }
  bool writes(size_t argument) const { return slots_[argument].written; }
  /// If it uses the storage, from outside: whether it writes it.
  std::optional<bool> writes(const Storage& storage) const;

  // The engine calls these while the function runs; those that take storages, under its launch
  // lock.
  void bind(Engine& engine);
  bool has_made(const Storage& storage) const { return storage.serial >= first_serial_; }
  void add_batch(Batch& batch);
  void add_step(std::string_view name, const Opaque& opaque, std::span<const Use> uses,
                std::span<const ElementBits> scalars);
  void add_allocation(Storage& storage);
  /// Returns its number, counted from 1. The second word of a scalar is twice that for the draw's
  /// key, and one more for its first block.
  uint64_t add_draw(const Generator& generator, uint64_t blocks);

 private:
  struct Slot {
    int64_t size = 0;
    DType dtype = bool_;
    /// The step that makes it, if one does, and the last that needs it.
    int birth = none;
    int last_use = none;
    /// Every capture shares one handle to such a storage, so that the program's can be counted.
    std::shared_ptr<const Array> outside{};
    bool shared = false;
    bool written = false;
  };
  struct Binding {
    int slot = none;
    /// Its number on the tape, or among the step's uses.
    int place = 0;
    bool writes = false;
  };
  /// A plan, an opaque step, or with neither an allocation.
  struct Step {
    std::shared_ptr<const ReadyPlan> plan{};
    Opaque opaque{};
    std::string name{};
    std::vector<Binding> bindings{};
    size_t places = 0;
    std::vector<ElementBits> scalars{};
    /// The scalars that come from draws.
    std::vector<int> drawn{};
  };
  struct Result {
    int slot = none;
    Layout layout;
    DType dtype = bool_;
    Mutability mutability = Mutability::writable;
  };

  void check_escapes(std::span<const Array> arguments, std::span<const int> reference_counts,
                     const Arrays& results);
  void release_dead_arrays();
  /// Returns false, and adds no step, if the tape's plan would exceed the memory budget.
  bool try_add_plan(const Tape& tape, std::span<Storage* const> storages);
  void add_in_parts(const Batch& batch);
  /// The reference that eviction holds would mislead the escape analysis. Needs the launch lock.
  void exempt_from_eviction(Storage& storage);
  int slot_of(Storage& storage, bool fresh);
  void bind_slot(Step& step, Storage& storage, int place, bool fresh, bool writes);
  void run(const Step& step, Engine::Lock& lock, std::span<const MaybeArray> held,
           std::span<const uint64_t> draws) const;

  Engine* engine_ = nullptr;
  uint64_t first_serial_ = 0;
  std::vector<Slot> slots_;
  /// By a storage's serial.
  std::unordered_map<uint64_t, int> known_;
  std::vector<Step> steps_;
  std::vector<std::pair<std::shared_ptr<Generator::State>, uint64_t>> draws_;
  std::vector<Result> results_;
  /// While the function runs, a handle to each storage that it has made and may still refer to.
  Arrays created_;
  /// The storages from outside that the program referred to when the function returned.
  std::vector<Use> program_storages_;
  bool is_replayable_ = true;
  /// Set if a tape failed, even though the function went on.
  std::exception_ptr failure_;
};

}  // namespace ndgpu
