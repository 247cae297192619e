// Finds or makes the compiled plan of a tape.
#include "runtime/plan_cache.hpp"

#include <algorithm>

#include "plan/partition.hpp"

namespace ndgpu {
namespace {

void write_key(const Tape& tape, std::string& key) {
  key.clear();
  append_key(key, std::array{tape.entries.size(), tape.storages.size(),
                             2 * tape.views.size() + (is_observed() ? 1 : 0)});
  append_key<Entry>(key, tape.entries);
  append_key<TapeStorage>(key, tape.storages);
  for (const Layout& view : tape.views) {
    append_key(key, std::array<int64_t, 2>{view.rank(), view.offset});
    append_key<int64_t>(key, view.shape);
    append_key<int64_t>(key, view.strides);
  }
  for (const SnippetCall& call : tape.calls) {
    append_key(key, std::array<size_t, 3>{call.snippet->text.size(), call.inputs.size(),
                                          static_cast<size_t>(call.output)});
    key += call.snippet->text;
    append_key<DType>(key, call.snippet->inputs);
    append_key<Access>(key, call.inputs);
  }
}

/// Joins executables to the kernels or scripts that they were made from.
template <class Source>
std::shared_ptr<ReadyPlan> assemble(const Tape& tape, Executables executables,
                                    std::vector<Source>& sources,
                                    std::vector<PlanBuffer>& buffers) {
  ReadyPlan ready{.buffers = std::move(buffers)};
  ready.steps.reserve(executables.size());
  for (size_t i = 0; i < executables.size(); ++i) {
    if (is_observed()) ready.notes.push_back(note_of(sources[i], tape, ready.buffers));
    ready.launches += executables[i]->launch_count();
    ReadyPlan::Step& step = ready.steps.emplace_back(std::move(executables[i]));
    if constexpr (std::same_as<Source, KernelIr>) {
      const KernelIr& kernel = sources[i];
      step.work = kernel.estimate_work();
      for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
        if (!kernel.writes(buffer)) step.read_only_buffers.push_back(kernel.buffers[buffer]);
      }
    }
    step.buffers = std::move(sources[i].buffers);
  }
  for (const Entry& entry : tape.entries) {
    if (tape.storages[entry.out.source].kept) ready.written.push_back(entry.out.source);
  }
  std::ranges::sort(ready.written);
  ready.written.erase(std::ranges::unique(ready.written).begin(), ready.written.end());
  return std::make_shared<ReadyPlan>(std::move(ready));
}

}  // namespace

bool PlanCache::is_worth_planning(const ScriptPlan& scripted) {
  if (!scripted.piecemeal || scripted.beats_kernels) return !scripted.piecemeal;
  std::string digest;
  append_key(digest, std::hash<std::string>{}(key_));
  if (interpreted_.find(digest) != nullptr) return true;
  interpreted_.insert(std::move(digest), true);
  return false;
}

const PlanCache::SharedPlan& PlanCache::find_or_make(const Tape& tape,
                                                     std::optional<bool> interprets) {
  write_key(tape, key_);
  const SharedPlan* known = plans_.find(key_);
  if (known != nullptr && interprets != true) return *known;
  const PlanLimits limits = backend_.limits();
  auto scripted = interprets == false ? std::nullopt : make_scripts(tape, limits);
  if (!scripted || (interprets != true && is_worth_planning(*scripted))) {
    if (known != nullptr) return *known;
    Plan plan = make_plan(tape, limits);
    const double excess_bytes =
        tape.entries.size() > 1 ? compute_excess_bytes(tape, plan, limits) : 0;
    int64_t bytes = 512 + std::ssize(key_);
    if (excess_bytes > memory_budget) {
      return plans_.insert(
          key_, std::make_shared<ReadyPlan>(ReadyPlan{.excess_bytes = excess_bytes}), bytes);
    }
    if (auto executables = backend_.prepare(plan.kernels, scripted.has_value())) {
      for (const KernelIr& kernel : plan.kernels) bytes += 512 + 64 * std::ssize(kernel.values);
      auto ready = assemble(tape, std::move(*executables), plan.kernels, plan.buffers);
      ready->excess_bytes = excess_bytes;
      return plans_.insert(key_, std::move(ready), bytes);
    }
  }
  return scripted_ = assemble(tape, backend_.prepare_scripts(scripted->scripts), scripted->scripts,
                              scripted->buffers);
}

PlanCache::SharedPlan PlanCache::compile(const Tape& tape) { return find_or_make(tape, false); }

}  // namespace ndgpu
