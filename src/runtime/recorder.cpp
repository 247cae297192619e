// Recording entries, and handing the tape over to be run.
#include "runtime/recorder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "device/observer.hpp"
#include "runtime/recipes.hpp"

namespace ndgpu {
namespace {

constexpr size_t most_spare_storages = 8192;

}  // namespace

Storage* Recorder::new_storage(int64_t size, DType dtype) {
  Storage* storage = nullptr;
  if (spare_storages_.empty()) {
    spare_storages_.reserve(most_spare_storages);  // So that recycling cannot fail.
    storage = new Storage;
    storage->engine = &engine_;
  } else {
    storage = spare_storages_.back().release();
    spare_storages_.pop_back();
  }
  storage->references.store(1, std::memory_order_relaxed);
  storage->serial = next_serial_++;
  storage->size = size;
  storage->dtype = dtype;
  return storage;
}

Storage* Recorder::make_storage(int64_t size, DType dtype, bool blank) {
  const std::lock_guard lock(mutex_);
  Storage* storage = new_storage(size, dtype);
  storage->blank = blank;
  return storage;
}

void Recorder::recycle_locked(Storage* storage) noexcept {
  storage->reset_extension();
  if (storage->watch != none) {
    watched_.back()->watch = storage->watch;
    watched_[std::exchange(storage->watch, none)] = watched_.back();
    watched_.pop_back();
  }
  storage->doubts.store(0, std::memory_order_relaxed);
  storage->forget_range();
  storage->blank = false;
  if (spare_storages_.size() < most_spare_storages) {
    spare_storages_.emplace_back(storage);
  } else {
    delete storage;
  }
}

void Recorder::recycle(Storage* storage) noexcept {
  const std::lock_guard lock(mutex_);
  recycle_locked(storage);
}

std::uint16_t Recorder::view_number(const Layout& view, std::uint16_t guess) {
  std::vector<Layout>& views = current_.tape.views;
  if (guess < views.size() && views[guess] == view) return guess;
  if (views.empty() || views.back() != view) views.push_back(view);
  return static_cast<std::uint16_t>(views.size() - 1);
}

void Recorder::enlist(Storage& storage, bool exists) {
  storage.number = static_cast<std::int32_t>(current_.storages.size());
  current_.storages.push_back(&storage);
  TapeStorage& it = current_.tape.storages.emplace_back();
  it.size = storage.size;
  it.dtype = storage.dtype;
  it.exists = exists;
}

[[gnu::noinline]] Access* Recorder::add_call(Entry& entry, const SnippetCall& call,
                                             size_t input_count) {
  Tape& tape = current_.tape;
  entry.call = static_cast<std::uint16_t>(tape.calls.size());
  std::vector<Access>& inputs = tape.calls.emplace_back(call).inputs;
  if (entry.primitive != Primitive::map) return entry.in.data();
  // The cutter counts on few inputs for each entry.
  full_ |= std::max({tape.views.size(), tape.storages.size(), tape.scalars.size()}) > 1 << 15;
  entry.input_count = 0;
  inputs.resize(input_count);
  return inputs.data();
}

// Records are filled in where they lie: reading back a struct just written in pieces stalls.
void Recorder::append_locked(const Action& action, std::span<const Argument> inputs, Storage& out,
                             DType dtype, const Layout& out_view, bool fresh) {
  Tape& tape = current_.tape;
  if (tape.entries.empty()) first_serial_ = next_serial_;
  tape.origins.push_back({get_thread_number(), action.is_update});
  Entry& entry = tape.entries.emplace_back();
  entry.primitive = action.primitive;
  entry.op = action.op;
  entry.dtype = action.dtype;
  entry.input_count = static_cast<std::uint8_t>(inputs.size());
  if (is_observed()) [[unlikely]]
    entry.site = last_site();
  // Most operands have the view of the one before, or the one that they were last used through.
  std::uint16_t view = 0;
  const auto use = [&](Access& access, Storage& storage, const Layout& layout, bool exists) {
    if (storage.number == none) {
      if (exists) storage.references.fetch_add(1, std::memory_order_relaxed);
      enlist(storage, exists && !std::exchange(storage.blank, false));
      storage.view = view;
    }
    access.source = static_cast<std::uint16_t>(storage.number);
    access.view = view = storage.view = view_number(layout, storage.view);
  };
  Access* access = entry.in.data();
  if (action.call != nullptr) [[unlikely]]
    access = add_call(entry, *action.call, inputs.size());
  Mask doubts = 0;
  for (const Argument& input : inputs) {
    access->kind = input.kind;
    access->dtype = input.dtype;
    if (input.kind == AccessKind::array) {
      use(*access, *input.storage, *input.view, true);
      doubts |= input.storage->doubts.load(std::memory_order_relaxed);
    } else if (input.kind == AccessKind::scalar) {
      access->source = static_cast<std::uint16_t>(tape.scalars.size());
      tape.scalars.push_back(input.bits);
    } else {
      access->view = view_number(*input.view, view);
    }
    ++access;
  }
  entry.out.kind = AccessKind::array;
  entry.out.dtype = dtype;
  use(entry.out, out, out_view, !fresh);
  out.pending = true;
  if (!fresh) out.forget_range();
  if (doubts != 0) [[unlikely]]
    watch_locked(out, doubts);
  has_large_result_ |= fresh && out.size >= least_recipe_size;
  full_ |= cutter_.cuts_after(entry, tape.entries.size());
}

[[gnu::flatten]] Storage* Recorder::append(Turn turn, const Action& action,
                                           std::span<const Argument> inputs, const Layout& view,
                                           DType dtype, int64_t size) {
  const std::lock_guard lock(mutex_);
  if (full_ || turn != current_.turn) return nullptr;
  Storage* out = new_storage(size, dtype);
  out->references.store(2, std::memory_order_relaxed);
  append_locked(action, inputs, *out, dtype, view, true);
  return out;
}

bool Recorder::append_into(Turn turn, const Action& action, std::span<const Argument> inputs,
                           const Argument& out) {
  const std::lock_guard lock(mutex_);
  if (full_ || turn != current_.turn) return false;
  append_locked(action, inputs, *out.storage, out.dtype, *out.view, false);
  if (out.storage->dtype == bool_ && out.dtype != bool_) [[unlikely]] {
    // Its bytes can now be more than 1. A load as bool from a uint8 storage normalizes them.
    out.storage->dtype = current_.tape.storages[out.storage->number].dtype = uint8;
  }
  return true;
}

bool Recorder::append_copy(Turn turn, const Argument& from, const Argument& to) {
  const std::lock_guard lock(mutex_);
  if (turn != current_.turn) return false;
  append_locked({Primitive::map, Op::copy, to.dtype}, {&from, 1}, *to.storage, to.dtype, *to.view,
                false);
  return true;
}

bool Recorder::is_in_the_way(std::span<const Use> uses) {
  const std::lock_guard lock(mutex_);
  bool found = false;
  for (const auto [storage, writes, bytes] : uses) {
    found |= storage->pending || (writes && storage->number != none);
    if (writes) storage->forget_range();
  }
  return found;
}

std::optional<Range> Recorder::range_of(const Storage& storage) const {
  const std::lock_guard lock(mutex_);
  return storage.is_shared() ? std::nullopt : storage.get_range();
}

void Recorder::set_range(Storage& storage, const std::optional<Range>& range) {
  const std::lock_guard lock(mutex_);
  storage.forget_range();
  if (range) storage.set_range(*range);
}

[[gnu::noinline]] void Recorder::watch_locked(Storage& storage, Mask doubts) {
  storage.doubts |= doubts;
  if (storage.watch != none) return;
  watched_.push_back(&storage);
  storage.watch = static_cast<std::int32_t>(watched_.size()) - 1;
}

void Recorder::watch(Storage& storage, Mask doubts, Storage* measured, int check) {
  const std::lock_guard lock(mutex_);
  watch_locked(storage, doubts);
  if (measured == nullptr) return;
  watch_locked(*measured, 0);
  measured->measured_by = static_cast<std::int8_t>(check);
}

void Recorder::settle(const std::function<void(Storage&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (Storage* storage : watched_) {
    visit(*storage);
    storage->watch = none;
    storage->measured_by = none;
  }
  watched_.clear();
}

int64_t Recorder::orphaned_bytes() const {
  const std::lock_guard lock(mutex_);
  int64_t bytes = 0;
  for (const Storage* storage : current_.storages) {
    bytes += storage->references == 1 ? storage->get_capacity() : 0;
  }
  return bytes;
}

std::optional<Recorder::Element> Recorder::source_of(const Storage& storage) const {
  const std::lock_guard lock(mutex_);
  if (!storage.pending || storage.size != 1) return {};
  const Tape& tape = current_.tape;
  const Entry& entry = *std::ranges::find(tape.entries | std::views::reverse, storage.number,
                                          [](const Entry& it) { return it.out.source; });
  const Access& from = entry.in[0];
  if (entry.primitive != Primitive::map || entry.op != Op::copy || from.kind != AccessKind::array)
    return {};
  Storage* source = current_.storages[from.source];
  if (source->pending ||
      std::ranges::count(std::array{from.dtype, source->dtype, entry.dtype, entry.out.dtype},
                         storage.dtype) != 4)
    return {};
  return Element{source, tape.views[from.view].offset};
}

bool Recorder::take(Batch& batch, std::span<Storage* const> wanted, Turn next) {
  const std::lock_guard lock(mutex_);
  if (!wanted.empty() && std::ranges::none_of(wanted, &Storage::pending)) return false;
  if (current_.tape.entries.empty()) {
    current_.turn = next;
    return false;
  }
  std::swap(batch, current_);
  current_.turn = next;
  int64_t dropped_bytes = 0;
  int64_t largest_dropped = 0;
  for (size_t number = 0; number < batch.storages.size(); ++number) {
    Storage& storage = *batch.storages[number];
    // Nobody can gain a handle to a storage that has none, so this can only err towards keeping.
    batch.tape.storages[number].kept = storage.references.load(std::memory_order_acquire) > 1;
    batch.tape.storages[number].shared = storage.is_shared();
    if (batch.tape.storages[number].exists && !batch.tape.storages[number].kept &&
        storage.serial >= first_serial_) {
      dropped_bytes += storage.get_capacity();
      largest_dropped = std::max(largest_dropped, storage.get_capacity());
    }
    storage.number = none;
    storage.pending = false;
  }
  batch.retained_bytes = dropped_bytes - largest_dropped;
  full_ = false;
  if (std::exchange(has_large_result_, false) && next.capture == batch.turn.capture)
    hold_back_recipes(batch, wanted);
  return true;
}

Tape Recorder::peek(const Storage& wanted) const {
  std::unique_lock lock(mutex_);
  if (!wanted.pending) return {};
  Tape tape = current_.tape;
  for (size_t number = 0; number < tape.storages.size(); ++number) {
    tape.storages[number].kept = current_.storages[number]->references > 1;
    tape.storages[number].shared = current_.storages[number]->is_shared();
  }
  std::vector<bool> is_wanted(tape.storages.size());
  is_wanted[wanted.number] = true;
  lock.unlock();
  extract_recipes(tape, is_wanted);
  return tape;
}

void Recorder::hold_back_recipes(Batch& batch, std::span<Storage* const> wanted) {
  Tape& tape = batch.tape;
  std::vector<bool> is_wanted(batch.storages.size());
  for (size_t number = 0; number < is_wanted.size(); ++number) {
    is_wanted[number] = std::ranges::contains(wanted, batch.storages[number]);
  }
  const auto recipes = extract_recipes(tape, is_wanted);
  for (size_t number = batch.storages.size(); number < tape.storages.size(); ++number) {
    batch.storages.push_back(new_storage(tape.storages[number].size, tape.storages[number].dtype));
  }
  const auto argument = [&](const Access& access) {
    Argument it{access.kind, access.dtype};
    if (access.kind == AccessKind::array) it.storage = batch.storages[access.source];
    if (access.kind == AccessKind::scalar) it.bits = tape.scalars[access.source];
    if (access.kind != AccessKind::scalar) it.view = &tape.views[access.view];
    return it;
  };
  for (const auto& [entry, origin] : recipes) {
    std::array<Argument, max_inputs> inputs;
    std::ranges::transform(entry.inputs(), inputs.begin(), argument);
    const Argument out = argument(entry.out);
    out.storage->references.fetch_add(1, std::memory_order_relaxed);
    append_locked({entry.primitive, entry.op, entry.dtype}, {inputs.data(), entry.input_count},
                  *out.storage, out.dtype, *out.view, true);
    current_.tape.entries.back().site = entry.site;
    current_.tape.origins.back() = origin;
  }
}

void Recorder::finish(Batch& batch, MemoryPool& pool) noexcept {
  const auto is_alive = [&](Storage* storage) {
    const bool last = storage->references.load(std::memory_order_acquire) == 1 ||
                      storage->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
    if (last && storage->has_contents()) pool.release(storage->take_buffer());
    return !last;
  };
  std::erase_if(batch.storages, is_alive);
  if (!batch.storages.empty()) {
    const std::lock_guard lock(mutex_);
    for (Storage* storage : batch.storages) recycle_locked(storage);
  }
  batch.storages.clear();
  batch.tape.entries.clear();
  batch.tape.origins.clear();
  batch.tape.views.clear();
  batch.tape.storages.clear();
  batch.tape.scalars.clear();
  batch.tape.calls.clear();
}

}  // namespace ndgpu
