// Fourier transforms on the CPU: by the program's own function if it has set one, else through
// FFTW's "guru" interface.
#include <mutex>

#include "core/error.hpp"
#include "core/lru_cache.hpp"
#include "library/packages.hpp"

namespace ndgpu {
namespace library {
namespace {

using HostFunction = std::function<void(const Transform&, void*, void*)>;

/// FFTW's planner must be used by one thread at a time.
std::recursive_mutex mutex;
HostFunction host_function;

struct Dimension {
  std::ptrdiff_t length, input_stride, output_stride;
};

class Plan {
 public:
  Plan(const Transform& it, void* input, void* output)
      : library_(find_fftw(it.dtype).required()),
        prefix_(it.dtype == complex64 ? "fftwf_" : "fftw_") {
    constexpr unsigned estimate = 1U << 6;
    const int rank = it.lengths.size();
    std::vector<Dimension> dimensions(rank + 1);
    int64_t signal = 1;
    int64_t spectrum = 1;
    for (int axis = rank; axis >= 0; --axis) {
      const int64_t length = axis == 0 ? it.count : it.lengths[axis - 1];
      dimensions[axis] = {length, it.backward ? spectrum : signal, it.backward ? signal : spectrum};
      signal *= length;
      spectrum *= it.real && axis == rank ? length / 2 + 1 : length;
    }
    const std::string kind = !it.real ? "dft" : it.backward ? "dft_c2r" : "dft_r2c";
    const auto make = [&](auto... rest) {
      void* (*planner)(int, const Dimension*, int, const Dimension*, void*, void*,
                       decltype(rest)...) = nullptr;
      library_.bind(planner, (prefix_ + "plan_guru64_" + kind).c_str());
      return planner(rank, &dimensions[1], 1, dimensions.data(), input, output, rest...);
    };
    library_.bind(execute_, (prefix_ + "execute_" + kind).c_str());
    library_.bind(destroy_, (prefix_ + "destroy_plan").c_str());
    plan_ = it.real ? make(estimate) : make(it.backward ? 1 : -1, estimate);
    if (plan_ == nullptr) fail(ErrorKind::device, "FFTW: cannot plan a transform of ", it.lengths);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() {
    const std::lock_guard lock(mutex);
    destroy_(plan_);
  }

  void run(void* input, void* output) const { execute_(plan_, input, output); }

 private:
  SharedLibrary library_;
  std::string prefix_;
  void* plan_ = nullptr;
  void (*execute_)(void*, void*, void*) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

class HostFourier final : public Fourier {
 public:
  void run(const Transform& transform, void* input, void* output) override {
    std::unique_lock lock(mutex);
    if (const HostFunction function = host_function) {
      lock.unlock();
      function(transform, input, output);
      return;
    }
    const std::shared_ptr<Plan> plan = plans_.get(
        key_of(transform), [&] { return std::make_shared<Plan>(transform, input, output); });
    lock.unlock();
    plan->run(input, output);
  }

 private:
  LruCache<std::shared_ptr<Plan>> plans_{most_plans};
};

}  // namespace

std::unique_ptr<Fourier> make_host_fourier() { return std::make_unique<HostFourier>(); }

}  // namespace library

void set_host_fourier(library::HostFunction run) {
  const std::lock_guard lock(library::mutex);
  library::host_function = std::move(run);
}

}  // namespace ndgpu
