// The back end for the CPU: deals a kernel's outer steps out to the thread pool. No result depends
// on which thread takes which steps.
#include "cpu/cpu_backend.hpp"

#include "cpu/sorter.hpp"
#include "cpu/worker.hpp"
#include "driver/host/thread_pool.hpp"

namespace ndgpu::cpu {
namespace {

constexpr int64_t tasks_per_thread = 8;
/// Some microseconds of work, which is what it costs to hand a task over.
constexpr int64_t least_task_work = 1 << 17;

class CpuKernel final : public Executable {
 public:
  explicit CpuKernel(const KernelIr& kernel) : program_(kernel) {}

  void launch(std::span<void* const> buffers, std::span<const ElementBits> scalars) override {
    const int64_t steps = program_.scopes[outer_scope].steps;
    // One thread needs no atomic operations, and scatters in order.
    const int64_t wanted = program_.kernel.scatters()
                               ? 1
                               : std::clamp<int64_t>(program_.work / least_task_work, 1,
                                                     thread_count() * tasks_per_thread);
    const int64_t share = ceil_div(steps, wanted);
    parallel_for(ceil_div(steps, share), [&](int64_t task) {
      run_steps(program_, buffers, scalars, task * share, std::min(steps, (task + 1) * share));
    });
  }

 private:
  Program program_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(library::Libraries& libraries) : libraries_(libraries) {}

  PlanLimits limits() const override {
    return {
        .argument_bytes = very_large, .units = thread_count(), .groups_per_unit = tasks_per_thread};
  }

  std::optional<Executables> prepare(std::span<const KernelIr> kernels,
                                     bool /*may_decline*/) override {
    Executables executables;
    for (const KernelIr& kernel : kernels) {
      if (!kernel.routine) {
        executables.push_back(std::make_unique<CpuKernel>(kernel));
      } else if (const auto* sorting = std::get_if<Sorting>(&*kernel.routine)) {
        executables.push_back(make_sorter(*sorting));
      } else {
        executables.push_back(libraries_.prepare(std::get<Product>(*kernel.routine)));
      }
    }
    return executables;
  }

 private:
  library::Libraries& libraries_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(library::Libraries& libraries) {
  return std::make_unique<CpuBackend>(libraries);
}

}  // namespace ndgpu::cpu
