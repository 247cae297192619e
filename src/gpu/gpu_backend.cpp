// The back end for CUDA and OpenCL.
#include "gpu/gpu_backend.hpp"

#include <cstring>

#include "core/error.hpp"
#include "core/lru_cache.hpp"
#include "device/compiler.hpp"
#include "gpu/generator.hpp"
#include "gpu/interpreter.hpp"
#include "gpu/sorter.hpp"

namespace ndgpu::gpu {
namespace {

struct CompiledKernel {
  std::unique_ptr<GpuFunction> function;
  std::vector<Field> fields;
  int64_t largest_group = 0;
  /// The largest size of group that keeps the most work items resident.
  int64_t fullest_group = 0;

  void adopt(std::unique_ptr<GpuFunction> built) {
    function = std::move(built);
    largest_group =
        power_of_two_below(std::min(largest_group, function->resources().largest_group));
    fullest_group = function->fullest_group(largest_group);
  }
};

/// The memory through which the groups of a scan look back; see skeletons/look_back.h. It is a few
/// thousandths of the largest array scanned.
class Posts {
 public:
  Posts(GpuDriver& driver, StreamOrder& order) : driver_(driver), order_(order) {}

  /// Memory for a launch, and a stamp that none of it bears.
  std::pair<void*, std::uint32_t> take(int64_t bytes) {
    if (bytes > bytes_ || ++stamp_ == 0) {
      if (handle_ != nullptr) driver_.release(std::exchange(handle_, nullptr));
      const std::vector<std::byte> zeros(
          power_of_two_above(std::max(bytes, std::exchange(bytes_, 0))));
      handle_ = driver_.allocate(std::ssize(zeros));
      if (handle_ == nullptr) fail(ErrorKind::memory, "scan: out of memory");
      driver_.upload(handle_, zeros.data(), std::ssize(zeros));
      bytes_ = std::ssize(zeros);
      stamp_ = 1;
    }
    order_.use(handle_, true);
    return {handle_, stamp_};
  }

 private:
  GpuDriver& driver_;
  StreamOrder& order_;
  void* handle_ = nullptr;
  int64_t bytes_ = 0;
  std::uint32_t stamp_ = 0;
};

class BoundKernel final : public Executable {
 public:
  BoundKernel(std::shared_ptr<CompiledKernel> compiled, const KernelIr& kernel,
              const Schedule& schedule, int64_t resident, Posts& posts)
      : compiled_(std::move(compiled)),
        posts_(posts),
        post_bytes_(2 * std::max(itemsize(kernel.values[kernel.stores.front().value].dtype), 4)),
        geometry_(make_geometry(kernel, schedule, group_size(kernel, schedule), resident)),
        arguments_(pack_arguments(compiled_->fields, kernel, schedule, geometry_)),
        batch_count_(count_batches(kernel, schedule)) {}

  void launch(std::span<void* const> buffers, std::span<const ElementBits> scalars) override {
    for (const Arguments::ScalarPlace& place : arguments_.scalars) {
      std::memcpy(&arguments_.bytes[place.offset], scalars[place.scalar].data(), place.bytes);
    }
    if (arguments_.stamp != none) {
      const auto [handle, stamp] = posts_.take(8 + 2 * geometry_.groups * post_bytes_);
      std::memcpy(&arguments_.bytes[arguments_.stamp], &stamp, sizeof stamp);
      with_posts_.assign(buffers.begin(), buffers.end());
      with_posts_.push_back(handle);
      buffers = with_posts_;
    }
    for (std::int32_t batch = 0; batch < batch_count_; ++batch) {
      if (arguments_.batch != none)
        std::memcpy(&arguments_.bytes[arguments_.batch], &batch, sizeof batch);
      compiled_->function->launch(geometry_.groups, geometry_.group_size, buffers,
                                  arguments_.bytes);
    }
  }

  int launch_count() const override { return batch_count_; }

 private:
  int64_t group_size(const KernelIr& kernel, const Schedule& schedule) const {
    if (schedule.full_groups) return schedule.group;
    // Lanes share a pass, and the more there are the shorter each one's run of additions.
    return kernel.pass_count() > 0 ? compiled_->largest_group : compiled_->fullest_group;
  }

  std::shared_ptr<CompiledKernel> compiled_;
  Posts& posts_;
  int post_bytes_;
  Geometry geometry_;
  Arguments arguments_;
  int batch_count_;
  std::vector<void*> with_posts_;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(GpuDriver& driver, Compiler& compiler, StreamOrder& order,
             library::Libraries& libraries)
      : driver_(driver), libraries_(libraries), compiler_(compiler), posts_(driver, order) {}

  PlanLimits limits() const override {
    return {.argument_bytes = driver_.gpu_info().argument_bytes,
            .units = driver_.info().units,
            .groups_per_unit = 32,
            .group_elements = 1 << 14,
            .group_columns = 128,
            .small_table = 1 << 18,
            .script_length = script_length(driver_.gpu_info()),
            .full_group = full_group(driver_.gpu_info()),
            .is_cramped = driver_.gpu_info().group_bytes < 32 << 10,
            .shares_scans = driver_.gpu_info().groups_progress &&
                            driver_.gpu_info().largest_group >= usual_group,
            .tile_side = 96,
            .tile_chunks = tile_chunks,
            .sort_scratch = sort_scratch};
  }

  std::optional<Executables> prepare(std::span<const KernelIr> kernels, bool may_decline) override {
    std::vector<Schedule> schedules;
    std::vector<std::shared_ptr<CompiledKernel>> compiled;
    std::unordered_map<std::string, Missing> missing;
    for (const KernelIr& kernel : kernels) {
      if (kernel.routine) {
        schedules.emplace_back();
        compiled.emplace_back();
        continue;
      }
      const Schedule& schedule =
          schedules.emplace_back(make_schedule(kernel, limits(), driver_.gpu_info()));
      std::string key = structure_key(kernel, schedule);
      if (const auto* known = cache_.find(key)) {
        compiled.push_back(*known);
        continue;
      }
      Missing& it = missing[std::move(key)];
      it.number = compiled.size();
      it.uses += 1;
      compiled.push_back(it.compiled);
    }
    if (!missing.empty()) {
      if (may_decline && !have_earned_compiling(missing)) return {};
      compile(missing, kernels, schedules);
    }

    const int64_t resident = driver_.info().units * driver_.gpu_info().items_per_unit;
    Executables executables;
    executables.reserve(kernels.size());
    for (size_t i = 0; i < kernels.size(); ++i) {
      executables.push_back(kernels[i].routine
                                ? prepare_routine(*kernels[i].routine)
                                : std::make_unique<BoundKernel>(compiled[i], kernels[i],
                                                                schedules[i], resident, posts_));
    }
    return executables;
  }

  Executables prepare_scripts(std::span<Script> scripts) override {
    Executables executables;
    for (Script& script : scripts) executables.push_back(interpreters_.prepare(script));
    return executables;
  }

  std::string source_of(const KernelIr& kernel) const override {
    return kernel.routine ? ""
                          : generate(kernel, make_schedule(kernel, limits(), driver_.gpu_info()),
                                     driver_.gpu_info())
                                .text;
  }

  void submit() override { driver_.submit(); }

 private:
  /// A kernel that is not in the cache, with the number of one of its uses in a plan.
  struct Missing {
    std::shared_ptr<CompiledKernel> compiled = std::make_shared<CompiledKernel>();
    size_t number = 0;
    int uses = 0;
  };

  std::unique_ptr<Executable> prepare_routine(const Routine& routine) {
    const auto* sorting = std::get_if<Sorting>(&routine);
    return sorting != nullptr ? sorters_.prepare(*sorting, limits())
                              : libraries_.prepare(std::get<Product>(routine));
  }

  bool have_earned_compiling(const std::unordered_map<std::string, Missing>& missing) {
    if (std::ssize(missing) <= compiles_on_trust_) {
      compiles_on_trust_ -= std::ssize(missing);
      return true;
    }
    bool earned = true;
    for (const auto& [key, it] : missing) {
      int* uses = sightings_.find(key);
      if (uses == nullptr) uses = &sightings_.insert(key, 0);
      *uses = std::min(*uses + it.uses, uses_to_earn);
      earned &= *uses == uses_to_earn;
    }
    return earned;
  }

  void compile(const std::unordered_map<std::string, Missing>& missing,
               std::span<const KernelIr> kernels, std::span<const Schedule> schedules) {
    std::vector<std::string> sources;
    for (const auto& [key, it] : missing) {
      Source source = generate(kernels[it.number], schedules[it.number], driver_.gpu_info());
      *it.compiled = {nullptr, std::move(source.fields), schedules[it.number].group};
      sources.push_back(std::move(source.text));
    }
    auto functions = compiler_.build(sources);
    auto function = functions.begin();
    for (const auto& [key, it] : missing) {
      it.compiled->adopt(std::move(*function++));
      cache_.insert(key, it.compiled);
    }
  }

  static constexpr int64_t most_kernels = 4096;
  static constexpr int uses_to_earn = 3;

  GpuDriver& driver_;
  library::Libraries& libraries_;
  Compiler& compiler_;
  Interpreters interpreters_{driver_.gpu_info(), compiler_};
  Sorters sorters_{driver_.gpu_info(), compiler_};
  Posts posts_;
  LruCache<std::shared_ptr<CompiledKernel>> cache_{most_kernels};
  /// How often each kernel that was declined has been asked for.
  LruCache<int> sightings_{most_kernels};
  /// An interpreter takes as long to compile as several kernels, so a short program gets kernels.
  int64_t compiles_on_trust_ = 8;
};

}  // namespace

std::unique_ptr<Backend> make_backend(GpuDriver& driver, Compiler& compiler, StreamOrder& order,
                                      library::Libraries& libraries) {
  return std::make_unique<GpuBackend>(driver, compiler, order, libraries);
}

}  // namespace ndgpu::gpu
