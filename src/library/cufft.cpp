// Fourier transforms on CUDA, by cuFFT. A plan holds no work memory, which comes from the pool.
#include "core/dtype.hpp"
#include "core/lru_cache.hpp"
#include "library/nvidia.hpp"

namespace ndgpu::library {
namespace {

class Cufft final : public Fourier {
 public:
  Cufft(const SharedLibrary& library, GpuDriver& driver, MemoryPool& pool)
      : api_(library), driver_(driver), pool_(pool), call_(driver, "cuFFT", cufft_out_of_memory) {}

  void run(const Transform& transform, void* input, void* output) override {
    const Plan& plan = *plans_.get(key_of(transform), [&] { return make_plan(transform); });
    const Workspace work(pool_, static_cast<int64_t>(plan.work_bytes));
    pool_.order().use(&plan, true);
    call_("transform", api_.cufftSetStream, plan.handle, driver_.queue());
    call_("transform", api_.cufftSetWorkArea, plan.handle, work.data());
    call_("transform", api_.cufftXtExec, plan.handle, input, output,
          transform.backward ? backward_transform : forward_transform);
  }

 private:
  struct Plan {
    int handle = 0;
    size_t work_bytes = 0;
  };

  std::shared_ptr<Plan> make_plan(const Transform& it) {
    Plan created;
    call_("make a plan", api_.cufftCreate, &created.handle);
    const std::shared_ptr<Plan> plan(new Plan(created), [this](const Plan* dead) {
      driver_.enter([&] { return api_.cufftDestroy(dead->handle); });
      delete dead;
    });
    std::vector<Long> lengths(it.lengths.begin(), it.lengths.end());
    const int spectrum = data_type_of(it.dtype);
    const int signal = it.real ? data_type_of(part_of(it.dtype)) : spectrum;
    call_("make a plan", api_.cufftSetAutoAllocation, plan->handle, 0);
    call_("make a plan", api_.cufftXtMakePlanMany, plan->handle, it.lengths.size(), lengths.data(),
          nullptr, 1, 0, it.backward ? spectrum : signal, nullptr, 1, 0,
          it.backward ? signal : spectrum, it.count, &plan->work_bytes, spectrum);
    return plan;
  }

  CufftApi api_;
  GpuDriver& driver_;
  MemoryPool& pool_;
  Caller call_;
  LruCache<std::shared_ptr<Plan>> plans_{most_plans};
};

}  // namespace

std::unique_ptr<Fourier> make_cufft(const SharedLibrary& library, GpuDriver& driver,
                                    MemoryPool& pool) {
  return std::make_unique<Cufft>(library, driver, pool);
}

}  // namespace ndgpu::library
