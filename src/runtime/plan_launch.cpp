// One execution of a compiled plan.
#include "runtime/plan_launch.hpp"

#include <algorithm>

namespace ndgpu {

void PlanLaunch::start(const ReadyPlan& plan, std::span<Storage* const> storages,
                       std::span<const ElementBits> scalars) {
  buffers_.clear();
  owners_.clear();
  try {
    for (const PlanBuffer& buffer : plan.buffers) {
      owners_.push_back(buffer.destination);
      if (buffer.source == none) {
        buffers_.push_back(pool_.allocate(buffer.bytes));
        continue;
      }
      eviction_.restore(*storages[buffer.source]);
      buffers_.push_back(storages[buffer.source]->buffer);
      if (!pool_.order().is_on()) continue;
      const bool is_read_only = buffer.destination == buffer.source &&
                                !std::ranges::binary_search(plan.written, buffer.source);
      pool_.order().use(buffers_.back().handle, !is_read_only);
    }
  } catch (...) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      if (plan.buffers[i].source == none) pool_.release(buffers_[i]);
    }
    throw;
  }
  plan_ = &plan;
  storages_ = storages;
  scalars_ = scalars;
  launched_count_ = started_count_ = 0;
  if (error_) error_ = nullptr;
  unfinished_.clear();
}

void PlanLaunch::launch_step(const ReadyPlan::Step& step) {
  handles_.clear();
  for (const int buffer : step.buffers) handles_.push_back(buffers_[buffer].handle);
  const auto describe = [&] {
    static const StepNote unknown;
    return (plan_->notes.empty() ? unknown : plan_->notes[launched_count_]).activity(scalars_);
  };
  observe(pool_.order(), describe, [&] {
    try {
      step.executable->launch(handles_, scalars_);
    } catch (...) {
      // Earlier steps may have overwritten existing arrays, which only finishing the plan repairs.
      // A refused launch has no effect, and a sort or a product writes only its own result.
      if (!error_) error_ = std::current_exception();
      step.executable->launch(handles_, scalars_);
    }
    started_count_ += 1;
  });
  launched_count_ += 1;
}

void PlanLaunch::launch_steps(TimeSlice& time_slice) noexcept {
  try {
    while (launched_count_ < plan_->steps.size()) {
      const ReadyPlan::Step& step = plan_->steps[launched_count_];
      launch_step(step);
      throttle_.add(step.work);
      if (time_slice.ends_after(step.work)) return;
    }
    backend_.submit();
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    salvage_storages();
  }
  finish();
}

void PlanLaunch::salvage_storages() {
  const std::span steps(plan_->steps);
  const auto is_written_by = [](std::span<const ReadyPlan::Step> some_steps, int buffer) {
    return std::ranges::any_of(some_steps, [&](const ReadyPlan::Step& step) {
      return std::ranges::contains(step.buffers, buffer) &&
             !std::ranges::contains(step.read_only_buffers, buffer);
    });
  };
  // A step of several launches may have failed after the first.
  if (started_count_ < steps.size() && steps[started_count_].executable->launch_count() > 1)
    started_count_ += 1;
  for (int buffer = 0; buffer < std::ssize(owners_); ++buffer) {
    if (std::ranges::binary_search(plan_->written, owners_[buffer]) &&
        is_written_by(steps.subspan(launched_count_), buffer))
      unfinished_.push_back({std::exchange(owners_[buffer], none)});
  }
  for (auto& [storage, is_unchanged] : unfinished_) {
    const auto old = std::ranges::find(plan_->buffers, storage, &PlanBuffer::source);
    const int buffer = static_cast<int>(old - plan_->buffers.begin());
    is_unchanged =
        old != plan_->buffers.end() && !is_written_by(steps.first(started_count_), buffer);
    if (is_unchanged) owners_[buffer] = storage;
  }
}

void PlanLaunch::finish() {
  const ReadyPlan& plan = *std::exchange(plan_, nullptr);
  for (const PlanBuffer& buffer : plan.buffers) {
    if (buffer.source != none) storages_[buffer.source]->buffer = {};
  }
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (owners_[i] == none) {
      pool_.release(buffers_[i]);
    } else {
      storages_[owners_[i]]->buffer = buffers_[i];
    }
  }
  for (const int number : plan.written) {
    Storage& storage = *storages_[number];
    const auto unfinished = std::ranges::find(unfinished_, number, &Unfinished::storage);
    if (unfinished == unfinished_.end()) {
      pool_.mark_written(storage.buffer);
      storage.clear_error();
      eviction_.track(storage);
    } else if (!unfinished->is_unchanged) {
      storage.set_error(error_);
    }
  }
  counters_.launches.fetch_add(plan.launches, std::memory_order_relaxed);
}

}  // namespace ndgpu
