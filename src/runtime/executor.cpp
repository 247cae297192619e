// Runs tapes on one device.
#include "runtime/executor.hpp"

#include <algorithm>
#include <utility>

namespace ndgpu {
namespace {

/// The error that the only entry's result inherits from what it reads, or leaves in place.
std::exception_ptr find_inherited_error(const Batch& batch) {
  const Entry& entry = batch.tape.entries.front();
  for (const Access& input : batch.tape.inputs(entry)) {
    if (input.kind != AccessKind::array) continue;
    if (auto error = batch.storages[input.source]->get_error()) return error;
  }
  return covers_storage(entry, batch.tape) ? nullptr
                                           : batch.storages[entry.out.source]->get_error();
}

/// Records that the entry at `index` did not run.
void fail_entry(const Batch& batch, size_t index, const std::exception_ptr& error,
                bool is_inherited) {
  Storage& result = *batch.storages[batch.tape.entries[index].out.source];
  const auto [thread, is_update] = batch.tape.origins[index];
  const bool keeps_contents = is_update && result.has_contents() && !result.has_lost_contents();
  const std::exception_ptr deferred =
      is_update || !is_inherited ? defer_error(thread, error) : nullptr;
  result.set_error(keeps_contents ? deferred : error, keeps_contents);
}

bool is_out_of_memory(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  return error != nullptr && error->kind() == ErrorKind::memory;
}

}  // namespace

void Executor::run(const Batch& batch, bool may_suspend) {
  batch_ = &batch;
  start_part();
  resume(may_suspend);
}

void Executor::resume(bool may_suspend) {
  TimeSlice time_slice(may_suspend);
  while (true) {
    if (launch_.is_running()) {
      launch_.launch_steps(time_slice);
      if (launch_.is_running()) return backend_.submit();
      if (launch_.get_error()) report_launch_failure();
    }
    if (!partition_ || !load_next_part()) break;
    start_part();
  }
  if (recovered_error_)
    defer_error(recovered_error_thread_, std::exchange(recovered_error_, nullptr));
  partition_.reset();
  batch_ = nullptr;
}

void Executor::start_part() {
  const Batch& part = get_current_part();
  if (std::ranges::any_of(part.storages, &Storage::has_error)) [[unlikely]] {
    if (!is_single_entry()) return split_part();
    if (const auto error = find_inherited_error(part)) return fail_entry(part, 0, error, true);
  }
  try {
    const ReadyPlan& plan = *plans_.find_or_make(part.tape);
    const auto allowed_bytes = static_cast<double>(memory_budget - batch_->retained_bytes);
    if (plan.excess_bytes > std::max(allowed_bytes, 0.0)) return split_part();
    launch_.start(plan, part.storages, part.tape.scalars);
  } catch (const std::exception& exception) {
    if (is_single_entry()) {
      recovered_error_ = nullptr;
      return fail_entry(part, 0, std::current_exception(), false);
    }
    if (!is_out_of_memory(exception)) note_recovered_error(std::current_exception());
    split_part();
  }
}

void Executor::split_part() {
  if (!partition_) {
    partition_.emplace(batch_->tape);
    for (int number = 0; number < std::ssize(batch_->storages); ++number) {
      if (partition_->is_dead(number)) pool_.release(batch_->storages[number]->take_buffer());
    }
  }
  partition_->bisect();
}

bool Executor::load_next_part() {
  if (!partition_->advance()) return false;
  std::vector<int> numbers;
  part_ = {partition_->make_tape(numbers)};
  for (const int number : numbers) {
    TapeStorage& storage = part_.tape.storages[part_.storages.size()];
    storage.exists = part_.storages.emplace_back(batch_->storages[number])->has_contents();
  }
  return true;
}

void Executor::note_recovered_error(const std::exception_ptr& error) {
  if (recovered_error_) return;
  recovered_error_ = error;
  recovered_error_thread_ = get_current_part().tape.origins.back().thread;
}

void Executor::report_launch_failure() {
  const Batch& part = get_current_part();
  const auto unfinished = launch_.get_unfinished();
  if (unfinished.empty()) return note_recovered_error(launch_.get_error());
  recovered_error_ = nullptr;
  for (size_t index = 0; index < part.tape.entries.size(); ++index) {
    if (std::ranges::contains(unfinished, int{part.tape.entries[index].out.source},
                              &PlanLaunch::Unfinished::storage))
      fail_entry(part, index, launch_.get_error(), false);
  }
}

void Executor::fail_all(const Batch& batch, const std::exception_ptr& error) {
  for (size_t index = 0; index < batch.tape.entries.size(); ++index) {
    if (batch.tape.storages[batch.tape.entries[index].out.source].kept)
      fail_entry(batch, index, error, false);
  }
}

void Executor::run(const ReadyPlan& plan, std::span<Storage* const> storages,
                   std::span<const ElementBits> scalars) {
  TimeSlice unlimited(false);
  launch_.start(plan, storages, scalars);
  launch_.launch_steps(unlimited);
  if (launch_.get_error()) std::rethrow_exception(launch_.get_error());
}

}  // namespace ndgpu
