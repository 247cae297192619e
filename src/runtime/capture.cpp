// Notes what a function launches, and launches it again.
#include "runtime/capture.hpp"

#include "core/error.hpp"

namespace ndgpu {
namespace {

/// The one handle to `storage` that all captures share.
std::shared_ptr<const Array> get_shared_handle(Storage& storage) {
  static std::mutex mutex;
  static auto& handles = *new std::unordered_map<const Storage*, std::weak_ptr<const Array>>;
  const auto release = [](const Array* array) {
    // Destroyed outside the lock, since an import's deleter may call back into Python.
    const std::unique_ptr<const Array> owned(array);
    const std::lock_guard lock(mutex);
    const auto found = handles.find(array->storage());
    if (found != handles.end() && found->second.expired()) handles.erase(found);
  };
  const std::lock_guard lock(mutex);
  std::weak_ptr<const Array>& known = handles[&storage];
  if (auto handle = known.lock()) return handle;
  std::shared_ptr<const Array> handle(
      new Array(hold(storage, {}, storage.dtype, Mutability::writable)), release);
  known = handle;
  return handle;
}

/// How many references a storage has, apart from those of `results`.
int count_references(const Storage* storage, const Arrays& results = {}) {
  return storage->references -
         static_cast<int>(std::ranges::count(results, storage, &Array::storage));
}

}  // namespace

Capture::Capture(std::span<const Array> arguments, const std::function<Arrays()>& function,
                 Arrays& results) {
  std::vector<int> reference_counts;
  for (const Array& it : arguments) {
    bind(it.device().engine());
    {
      const auto lock = engine_->hold_launches();
      exempt_from_eviction(*it.storage());
    }
    reference_counts.push_back(count_references(it.storage()));
    known_[it.storage()->serial] = static_cast<int>(slots_.size());
    slots_.push_back({it.storage()->size, it.storage()->dtype});
  }
  choose_capture(this);
  std::exception_ptr error;
  try {
    results = function();
    for (const Array& it : results) bind(it.device().engine());
  } catch (...) {
    error = std::current_exception();
  }
  choose_capture(nullptr);
  if (engine_ != nullptr) {
    // This cannot be interrupted, so `make_way` takes the tape that refers to this capture.
    engine_->hold_launches();
    engine_->make_way(turn_on(*engine_));
  }
  if (error || failure_) std::rethrow_exception(error ? error : failure_);
  for (const Array& it : results) {
    results_.push_back({slot_of(*it.storage(), false), it.layout(), it.dtype(), it.mutability()});
    slots_[results_.back().slot].last_use = none;
  }
  for (Slot& it : slots_) it.shared = it.outside && it.outside->storage()->is_shared();
  check_escapes(arguments, reference_counts, results);
}

/// Escape analysis by reference counts. No tape refers to these storages by now.
void Capture::check_escapes(std::span<const Array> arguments, std::span<const int> reference_counts,
                            const Arrays& results) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (count_references(arguments[i].storage(), results) <= reference_counts[i]) continue;
    is_replayable_ = false;
    // What the function kept is the argument's copy, which later writes to either would not reach.
    if (arguments[i].mutability() != Mutability::value) {
      fail(ErrorKind::value, "capture: the function keeps array argument ", i,
           ", or a view of it, after it returns; keep a copy");
    }
  }
  for (const Array& it : std::exchange(created_, {}))
    is_replayable_ &= count_references(it.storage(), results) == 1;
  for (const Slot& it : slots_) {
    // As if written, so that `clear_way` launches the pending work that reads it.
    if (it.outside && count_references(it.outside->storage(), results) > 1)
      program_storages_.push_back({it.outside->storage(), true});
  }
  // A generator that the function made would start anew in each call.
  for (const auto& draw : draws_) {
    const auto draw_count =
        std::ranges::count(draws_, draw.first, &decltype(draws_)::value_type::first);
    is_replayable_ &= draw.first.use_count() != draw_count;
  }
}

void Capture::release_dead_arrays() {
  std::erase_if(created_, [](const Array& it) { return count_references(it.storage()) == 1; });
}

void Capture::bind(Engine& engine) {
  if (engine_ == &engine) return;
  if (engine_ != nullptr) {
    fail(ErrorKind::value, "capture: the function works on ", engine_->name(), " and on ",
         engine.name(), "; it must keep to one device");
  }
  engine_ = &engine;
  first_serial_ = engine.recorder_.next_serial();
}

void Capture::exempt_from_eviction(Storage& storage) {
  storage.get_or_create_extension();
  engine_->eviction_.untrack(storage);
}

int Capture::slot_of(Storage& storage, bool fresh) {
  const auto found = known_.find(storage.serial);
  if (!fresh && found != known_.end()) return found->second;
  exempt_from_eviction(storage);
  Slot& slot = slots_.emplace_back(Slot{storage.size, storage.dtype});
  if (fresh) {
    slot.birth = static_cast<int>(steps_.size());
    if (!std::ranges::contains(created_, &storage, &Array::storage))
      created_.push_back(hold(storage, {}, storage.dtype, Mutability::writable));
  } else {
    slot.outside = get_shared_handle(storage);
  }
  return known_[storage.serial] = static_cast<int>(slots_.size()) - 1;
}

void Capture::bind_slot(Step& step, Storage& storage, int place, bool fresh, bool writes) {
  step.bindings.push_back({slot_of(storage, fresh), place, writes});
  Slot& slot = slots_[step.bindings.back().slot];
  slot.written |= writes;
  slot.last_use = static_cast<int>(steps_.size());
}

void Capture::add_batch(Batch& batch) {
  release_dead_arrays();
  for (size_t number = 0; number < batch.storages.size(); ++number) {
    Storage& storage = *batch.storages[number];
    TapeStorage& flags = batch.tape.storages[number];
    // The references of the tape and of `created_` do not make it worth keeping.
    if (count_references(&storage) == 2 &&
        std::ranges::contains(created_, &storage, &Array::storage))
      flags.kept = false;
    if (flags.exists) flags.kept |= slots_[slot_of(storage, false)].outside != nullptr;
  }
  try {
    if (!try_add_plan(batch.tape, batch.storages)) add_in_parts(batch);
  } catch (const Error&) {
    failure_ = std::current_exception();
    throw;
  }
}

void Capture::add_in_parts(const Batch& batch) {
  std::vector<TapeStorage> whole_flags = batch.tape.storages;
  TapePartition partition(batch.tape);
  for (partition.bisect(); partition.advance();) {
    std::vector<int> numbers;
    Tape part = partition.make_tape(numbers);
    std::vector<Storage*> storages;
    for (const int number : numbers) {
      part.storages[storages.size()].exists = whole_flags[number].exists;
      storages.push_back(batch.storages[number]);
    }
    if (try_add_plan(part, storages)) {
      for (const int number : numbers) whole_flags[number].exists = true;
    } else {
      partition.bisect();
    }
  }
}

bool Capture::try_add_plan(const Tape& tape, std::span<Storage* const> storages) {
  Step step{
      .plan = engine_->executor_.compile(tape), .places = storages.size(), .scalars = tape.scalars};
  if (step.plan->excess_bytes > memory_budget) return false;
  std::vector<bool> written(storages.size());
  for (const Entry& entry : tape.entries) {
    written[entry.out.source] = true;
    for (const Access& it : tape.inputs(entry)) {
      if (it.kind == AccessKind::scalar && it.dtype == uint64 && tape.scalars[it.source][1] > 1)
        step.drawn.push_back(it.source);
    }
  }
  for (int number = 0; number < std::ssize(storages); ++number) {
    const TapeStorage& flags = tape.storages[number];
    if (flags.exists || flags.kept)
      bind_slot(step, *storages[number], number, !flags.exists, written[number]);
  }
  steps_.push_back(std::move(step));
  return true;
}

void Capture::add_step(std::string_view name, const Opaque& opaque, std::span<const Use> uses,
                       std::span<const ElementBits> scalars) {
  Step step{.opaque = opaque,
            .name = std::string(name),
            .places = uses.size(),
            .scalars = {scalars.begin(), scalars.end()}};
  for (int place = 0; place < std::ssize(uses); ++place)
    bind_slot(step, *uses[place].storage, place, false, uses[place].writes);
  for (int scalar = 0; scalar < std::ssize(scalars); ++scalar) step.drawn.push_back(scalar);
  steps_.push_back(std::move(step));
}

void Capture::add_allocation(Storage& storage) {
  release_dead_arrays();
  Step step{.places = 1};
  bind_slot(step, storage, 0, true, true);
  steps_.push_back(std::move(step));
}

uint64_t Capture::add_draw(const Generator& generator, uint64_t blocks) {
  draws_.emplace_back(generator.state(), blocks);
  return draws_.size();
}

bool Capture::is_current() const {
  if (!program_storages_.empty()) {
    const std::lock_guard lock(engine_->launch_mutex_);
    engine_->clear_way(program_storages_);
  }
  // The program has rebound or dropped an array that only captures refer to.
  const auto is_dropped = [](const Use& it) { return count_references(it.storage) == 1; };
  return std::ranges::none_of(program_storages_, is_dropped) &&
         std::ranges::all_of(slots_, [](const Slot& it) {
           return !it.outside || it.shared || !it.outside->storage()->is_shared();
         });
}

std::optional<bool> Capture::writes(const Storage& storage) const {
  for (const Slot& it : slots_) {
    if (it.outside && engine_->overlap(*it.outside->storage(), storage)) return it.written;
  }
  return {};
}

void Capture::run(const Step& step, Engine::Lock& lock, std::span<const MaybeArray> held,
                  std::span<const uint64_t> draws) const {
  std::vector<ElementBits> renewed;
  if (!step.drawn.empty()) renewed = step.scalars;
  for (const int scalar : step.drawn) renewed[scalar][0] = draws[renewed[scalar][1] - 2];
  const std::span<const ElementBits> scalars = renewed.empty() ? step.scalars : renewed;
  if (step.plan) {
    std::vector<Storage*> storages(step.places);
    for (const Binding& it : step.bindings) storages[it.place] = held[it.slot]->storage();
    engine_->touching(storages, [&] { engine_->executor_.run(*step.plan, storages, scalars); });
  } else if (step.opaque) {
    std::vector<Use> uses;
    uses.reserve(step.places);
    for (const Binding& it : step.bindings) uses.push_back({held[it.slot]->storage(), it.writes});
    engine_->launch_locked(lock, step.name, step.opaque, uses, scalars);
  } else {
    Storage& storage = *held[step.bindings.front().slot]->storage();
    storage.buffer = engine_->pool_.allocate(storage.bytes());
  }
}

Arrays Capture::replay(std::span<const Array> arguments) const {
  if (engine_ == nullptr) return {};
  Engine& engine = *engine_;
  note_site();
  std::vector<MaybeArray> held(slots_.size());
  std::vector<Use> given;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].birth != none) continue;
    held[slot] = slot < arguments.size() ? arguments[slot] : *slots_[slot].outside;
    given.push_back({held[slot]->storage(), slots_[slot].written});
  }
  engine.index_checks_.raise_errors(given);
  std::vector<uint64_t> draws;
  for (const auto& [state, blocks] : draws_) {
    Generator generator(state);
    draws.insert(draws.end(), {generator.key(), generator.take_blocks(blocks)});
  }

  Engine::Lock lock(engine.launch_mutex_);
  engine.clear_way(given);
  engine.enter(turn_on(engine).lane);
  if (!engine.is_cpu()) engine.gpu().begin_replay();
  std::exception_ptr error;
  try {
    for (int number = 0; number < std::ssize(steps_); ++number) {
      const Step& step = steps_[number];
      for (const Binding& it : step.bindings) {
        const Slot& slot = slots_[it.slot];
        if (slot.birth != number) continue;
        held[it.slot].emplace(engine.recorder_.make_storage(slot.size, slot.dtype), Layout{},
                              slot.dtype, Mutability::writable);
      }
      run(step, lock, held, draws);
      for (const Binding& it : step.bindings) {
        if (slots_[it.slot].birth != none && slots_[it.slot].last_use == number)
          held[it.slot].reset();
      }
    }
  } catch (...) {
    error = std::current_exception();
  }
  if (!engine.is_cpu()) {
    engine.gpu().end_replay();
    engine.gpu().submit();
  }
  if (error) std::rethrow_exception(error);
  Arrays results;
  results.reserve(results_.size());
  for (const Result& it : results_)
    results.push_back(hold(*held[it.slot]->storage(), it.layout, it.dtype, it.mutability));
  return results;
}

}  // namespace ndgpu
