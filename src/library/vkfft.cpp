// Fourier transforms on OpenCL, through the module around VkFFT.
#include "core/error.hpp"
#include "core/lru_cache.hpp"
#include "library/packages.hpp"
#include "library/vkfft_module.h"

namespace ndgpu::library {
namespace {

class Vkfft final : public Fourier {
 public:
  Vkfft(const SharedLibrary& library, GpuDriver& driver, StreamOrder& order)
      : driver_(driver), order_(order) {
    library.bind(make_plan_, "ndgpu_vkfft_plan");
    library.bind(run_, "ndgpu_vkfft_run");
    library.bind(destroy_, "ndgpu_vkfft_destroy");
  }

  bool is_in_place() const override { return true; }

  void run(const Transform& it, void* input, void* /*output*/) override {
    const auto check = [&](int status) {
      if (status != 0)
        fail(ErrorKind::device, "VkFFT: cannot transform lengths ", it.lengths, ": status ",
             status);
    };
    const NativeQueue native = driver_.native();
    std::string key = key_of(it);
    const Plan* plan = plans_.find(key);
    if (plan == nullptr) {
      void* made = nullptr;
      check(make_plan_(&made, native.device, native.context, it.lengths.begin(), it.lengths.size(),
                       it.count, it.dtype == complex128 ? 1 : 0, it.backward ? 1 : 0));
      // A long transform's plan holds a buffer as large as its data, so fewer of those are kept.
      const int64_t bytes = Layout{it.lengths, {}}.size() * it.count * itemsize(it.dtype);
      plan = &plans_.insert(std::move(key), Plan(made, destroy_), 1 + (bytes >> 24));
    }
    order_.use(plan->get(), true);
    check(run_(plan->get(), driver_.queue(), input));
  }

 private:
  using Plan = std::unique_ptr<void, decltype(&ndgpu_vkfft_destroy)>;

  GpuDriver& driver_;
  StreamOrder& order_;
  decltype(&ndgpu_vkfft_plan) make_plan_ = nullptr;
  decltype(&ndgpu_vkfft_run) run_ = nullptr;
  decltype(&ndgpu_vkfft_destroy) destroy_ = nullptr;
  LruCache<Plan> plans_{most_plans};
};

}  // namespace

std::unique_ptr<Fourier> make_vkfft(const SharedLibrary& library, GpuDriver& driver,
                                    StreamOrder& order) {
  return std::make_unique<Vkfft>(library, driver, order);
}

}  // namespace ndgpu::library
