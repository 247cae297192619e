// Finding and starting devices, and the functions that act on all of them.
#include <charconv>
#include <map>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "cpu/loops.hpp"
#include "device/disk_cache.hpp"
#include "driver/cuda/cuda_driver.hpp"
#include "driver/host/graphics_cards.hpp"
#include "driver/host/system.hpp"
#include "driver/opencl/opencl_driver.hpp"
#include "gpu/self_test.hpp"
#include "ndgpu/interop.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {
namespace {

struct Family {
  std::string_view name;
  const Discovery& (*discover)();
  std::unique_ptr<GpuDriver> (*open)(int);
  bool needs_self_test;
};
constexpr Family families[] = {{"cuda", cuda::discover, cuda::open_device, false},
                               {"opencl", opencl::discover, opencl::open_device, true}};

/// Engines are never destroyed: arrays in static variables may outlive anything that could do it.
class Registry {
 public:
  static Registry& instance() {
    static auto* const registry = [] {
      auto* it = new Registry;
      call_in_forked_children([] { instance().after_fork(); });
      return it;
    }();
    return *registry;
  }

  template <class Make>
  Engine& get(const std::string& name, const Make& make) {
    const std::lock_guard lock(mutex_);
    const auto found = engines_.find(name);
    return found != engines_.end() ? *found->second : *engines_.emplace(name, make()).first->second;
  }

  /// Starts the engine if the driver that `open` returns passes its self-test; else returns why
  /// not.
  template <class Open>
  std::string start_tested(const std::string& name, const Open& open) {
    const std::lock_guard lock(mutex_);
    if (engines_.contains(name)) return {};
    if (const auto known = problems_.find(name); known != problems_.end()) return known->second;
    std::unique_ptr<GpuDriver> driver = open();
    if (std::string problem = gpu::run_self_test(*driver); !problem.empty())
      return problems_[name] = problem;
    engines_.emplace(name, std::make_unique<Engine>(name, std::move(driver)));
    return {};
  }

  std::vector<Engine*> started() const {
    const std::lock_guard lock(mutex_);
    std::vector<Engine*> list;
    list.reserve(engines_.size());
    for (const auto& [name, engine] : engines_) {
      if (engine->is_usable()) list.push_back(engine.get());
    }
    return list;
  }

 private:
  void after_fork() {
    reclaim(mutex_);
    for (const auto& [name, engine] : engines_) engine->after_fork();
  }

  mutable std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Engine>> engines_;
  std::map<std::string, std::string> problems_;
};

/// Why a device that was discovered cannot be used; empty if it can.
std::string find_problem(const Family& family, int number) {
  const std::string& problem = family.discover().devices[number].problem;
  if (!problem.empty() || !family.needs_self_test || has_inherited_drivers()) return problem;
  return Registry::instance().start_tested(text_of(family.name, ':', number),
                                           [&] { return family.open(number); });
}

Engine& start(const Family& family, int number) {
  if (has_inherited_drivers()) refuse_after_fork();
  const std::string name = text_of(family.name, ':', number);
  const Discovery& found = family.discover();
  if (number >= std::ssize(found.devices)) {
    for (Engine* adopted : Registry::instance().started()) {
      if (adopted->name() == name) return *adopted;
    }
    fail(ErrorKind::device, "device: there is no ", name, ": ",
         found.devices.empty()
             ? found.notes.back()
             : text_of("the last is ", family.name, ':', found.devices.size() - 1));
  }
  const std::string problem = find_problem(family, number);
  if (!problem.empty()) fail(ErrorKind::device, "device: ", name, " cannot be used: ", problem);
  return Registry::instance().get(
      name, [&] { return std::make_unique<Engine>(name, family.open(number)); });
}

Engine& start(std::string_view name) {
  if (name == "cpu") return Registry::instance().get("cpu", std::make_unique<Engine>);
  const size_t colon = std::min(name.find(':'), name.size());
  const std::string_view digits = colon == name.size() ? "0" : name.substr(colon + 1);
  int number = -1;
  const char* stop = std::from_chars(digits.begin(), digits.end(), number).ptr;
  for (const Family& family : families) {
    if (family.name == name.substr(0, colon) && number >= 0 && stop == digits.end())
      return start(family, number);
  }
  fail(ErrorKind::value, "device: '", name,
       "' is not a device; names are like 'cuda:0', 'opencl:0' and 'cpu'");
}

std::string best_device_name() {
  if (const auto name = environment_text("NDGPU_DEVICE")) return *name;
  for (const Family& family : families) {
    const auto& found = family.discover().devices;
    for (int number = 0; number < std::ssize(found); ++number) {
      const DeviceCandidate& it = found[number];
      const bool suits = it.info.is_gpu && it.info.has_float64 && !it.flushes_subnormals;
      if (suits && find_problem(family, number).empty()) return text_of(family.name, ':', number);
    }
  }
  return "cpu";
}

thread_local std::optional<Device> chosen_device;

}  // namespace

Device::Device(std::string_view name) : engine_(&start(name)) {}
const std::string& Device::name() const { return engine_->name(); }
const std::string& Device::description() const { return engine_->info().description; }
bool Device::has_float64() const { return engine_->info().has_float64; }
bool Device::is_gpu() const { return engine_->info().is_gpu; }
std::int64_t Device::memory_bytes() const { return engine_->info().memory_bytes; }

std::vector<Device> devices() {
  std::vector<Device> list;
  for (const Family& family : families) {
    const auto& found = family.discover().devices;
    for (int number = 0; number < std::ssize(found) && !has_inherited_drivers(); ++number) {
      if (find_problem(family, number).empty()) list.emplace_back(start(family, number));
    }
  }
  list.emplace_back("cpu");
  return list;
}

Device adopt_opencl_queue(void* queue) {
  // Each stays for good, with its own pool and kernels.
  constexpr int most_adopted = 64;
  static std::mutex mutex;
  static int adopted = 0;
  if (queue == nullptr) fail(ErrorKind::value, "adopt_opencl_queue: the queue is null");
  const std::lock_guard lock(mutex);
  for (Engine* engine : Registry::instance().started()) {
    if (engine->native().queue == queue) return Device(*engine);
  }
  if (adopted == most_adopted)
    fail(ErrorKind::value, "adopt_opencl_queue: the limit is ", most_adopted, " queues; reuse one");
  auto driver = opencl::open_queue(queue);
  if (const std::string problem = gpu::run_self_test(*driver); !problem.empty())
    fail(ErrorKind::device, "adopt_opencl_queue: the device cannot be used: ", problem);
  const std::string name = text_of("opencl:", opencl::discover().devices.size() + adopted++);
  return Device(Registry::instance().get(
      name, [&] { return std::make_unique<Engine>(name, std::move(driver)); }));
}

Device cuda_device_of(const void* pointer) {
  return Device(start(families[0], cuda::device_number_of(pointer)));
}

Device default_device() {
  if (chosen_device) return *chosen_device;
  static const Device best(best_device_name());
  return best;
}

std::optional<Device> set_default_device(std::optional<Device> device) {
  return std::exchange(chosen_device, device);
}

void synchronize() {
  for (Engine* engine : Registry::instance().started()) engine->synchronize();
}

void flush_all() {
  for (Engine* engine : Registry::instance().started()) engine->flush();
}

bool set_fusion(bool enabled) {
  if (!enabled) flush_all();
  return fusion_enabled().exchange(enabled);
}

std::optional<bool> set_interpreting(std::optional<bool> always) {
  return interpreting.exchange(always);
}

Stats stats(std::optional<Device> device) {
  if (device) return device->engine().stats();
  Stats total;
  for (const Engine* engine : Registry::instance().started()) {
    const Stats one = engine->stats();
#define NDGPU_ROW(name) total.name += one.name;
    NDGPU_COUNTERS(NDGPU_ROW)
#undef NDGPU_ROW
  }
  return total;
}

void reset_peak_bytes() {
  for (Engine* engine : Registry::instance().started()) engine->pool().reset_peak();
}

std::string doctor() {
  std::string devices = "Devices\n";
  std::string libraries = "Libraries\n";
  const auto describe = [&](const std::string& name, const DeviceCandidate& it) {
    devices += text_of("  ", name, "  ", it.info.description, ", ", it.info.memory_bytes >> 20,
                       " MiB", it.info.has_float64 ? "" : ", no float64",
                       it.flushes_subnormals
                           ? ", may flush float32 subnormals to zero, so it is never the default"
                           : "",
                       it.problem.empty() ? "" : "\n    cannot be used: ", it.problem, '\n');
  };
  std::vector<unsigned> served;
  for (const Family& family : families) {
    const Discovery& found = family.discover();
    for (int number = 0; number < std::ssize(found.devices); ++number) {
      DeviceCandidate candidate = found.devices[number];
      try {
        candidate.problem = find_problem(family, number);
      } catch (const Error& error) {
        candidate.problem = error.what();
      }
      describe(text_of(family.name, ':', number), candidate);
      if (candidate.problem.empty()) served.push_back(candidate.info.vendor);
    }
    for (const std::string& note : found.notes) libraries += text_of("  ", note, '\n');
  }
  for (const std::string& line : missing_gpu_drivers(served))
    libraries += text_of("  ", line, '\n');
  for (const std::string& line : library::describe_libraries(cuda::discover().cuda_major))
    libraries += text_of("  ", line, '\n');
  describe("cpu", {start("cpu").info(), {}});
  const bool vector_math = cpu::find_vector_math(Op::tanh, float32, 'b', 4) != nullptr;
  libraries += vector_math
                   ? "  libmvec: vector maths on the CPU\n"
                   : "  libmvec: missing or old, so some CPU maths is scalar; it comes with "
                     "glibc 2.35 and later on x86-64\n";
  const std::filesystem::path cache = DiskCache::default_folder();
  return text_of(devices, libraries, "Default device: ", best_device_name(), "\nKernel cache: ",
                 cache.empty() ? "none; set NDGPU_CACHE_DIR to keep one" : cache.string(), '\n');
}

}  // namespace ndgpu
