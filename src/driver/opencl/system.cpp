// Opens the OpenCL loader, and asks it about each device.
#include "driver/opencl/system.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "core/environment.hpp"
#include "driver/fork.hpp"

namespace ndgpu::opencl {
namespace {

/// The result of a `clGet...IDs` function, which reports an empty list as an error.
template <class... Keys>
std::vector<void*> list(auto function, Keys... keys) {
  unsigned count = 0;
  if (function(keys..., 0, nullptr, &count) != 0) return {};
  std::vector<void*> handles(count);
  if (count != 0) check(function(keys..., count, handles.data(), nullptr), "list devices");
  return handles;
}

/// PoCL 7.0 and 7.1 rematerialise a load from local memory after a barrier, where it reads a newer
/// value. They take the variable that prevents it at each compile, but leave it out of the key of
/// their own cache; the returned build option puts it in.
std::string disable_pocl_rematerialization(std::string_view platform_version) {
  if (!platform_version.contains("PoCL 7.0") && !platform_version.contains("PoCL 7.1")) return {};
  constexpr const char* variable = "POCL_PREGION_VALUE_REMAT";
  setenv(variable, "0", 0);
  return std::format(" -DNDGPU_{}={:d}", variable, environment_text(variable) != "0");
}

/// `version` reads "OpenCL major.minor details".
std::string check_version(std::string_view version) {
  if (!version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1")) return {};
  return std::format("its driver is too old: it has {}, and OpenCL 1.2 is needed{}", version,
                     version.contains("Mesa")
                         ? "; replace Clover by rusticl from Mesa 25 or later, and set "
                           "RUSTICL_ENABLE to the GPU's driver, such as radeonsi"
                         : "");
}

struct Survey : System {
  void add_card(void* platform, void* device, const std::string& version) {
    const auto info = api->clGetDeviceInfo;
    const auto has = [all = query<std::string>(info, device, extensions)](const char* extension) {
      return all.contains(extension);
    };
    Card card{platform, device};
    card.options += disable_pocl_rematerialization(version);
    DeviceInfo& it = card.candidate.info;
    it.description = query<std::string>(info, device, device_name);
    it.memory_bytes = query<int64_t>(info, device, memory_size);
    it.largest_buffer = query<int64_t>(info, device, largest_allocation);
    it.units = query<unsigned>(info, device, compute_units);
    it.has_float64 = has("cl_khr_fp64");
    it.is_gpu = (query<Flags>(info, device, device_type) & (type_gpu | type_cpu)) == type_gpu;
    if (it.is_gpu) it.vendor = query<unsigned>(info, device, vendor_id);
    card.candidate.problem = query<unsigned>(info, device, compiler_available) == 0
                                 ? "its driver has no compiler"
                                 : check_version(query<std::string>(info, device, device_version));
    const auto float32_features = query<Flags>(info, device, single_config);
    card.candidate.flushes_subnormals = (float32_features & keeps_subnormals) == 0;
    const bool rounds_division = (float32_features & correctly_rounded) != 0;
    if (rounds_division) card.portable_options = " -cl-fp32-correctly-rounded-divide-sqrt";
    if (query<std::string>(api->clGetPlatformInfo, platform, platform_name) == "rusticl")
      card.portable_options += " -DNDGPU_RUSTICL";
    const bool nvidia = has("cl_nv_device_attribute_query");
    card.drains_at_exit = !nvidia && !version.contains("Oclgrind");
    const bool has_int64_atomics = has("cl_khr_int64_base_atomics");
    const bool is_cpu = (query<Flags>(info, device, device_type) & type_cpu) != 0;
    // NVIDIA reports a quarter of the memory, as the specification allows, and has no such limit.
    if (nvidia) it.largest_buffer = it.memory_bytes;
    card.gpu_info = {Dialect::opencl,
                     nvidia,
                     std::min<int64_t>(query<int64_t>(info, device, parameter_size), 4096),
                     it.is_gpu ? 2048 : 256,
                     query<int64_t>(info, device, device_group_size),
                     nvidia || (is_cpu && has_int64_atomics),
                     text_of(version, ' ', query<std::string>(info, device, driver_version), ' ',
                             it.description, ' ', card.options, card.portable_options),
                     query<int64_t>(info, device, device_group_bytes)};
    card.gpu_info.has_int64_atomics = has_int64_atomics;
    card.gpu_info.rounds_division = rounds_division;
    if (nvidia)
      card.gpu_info.capability = 10 * query<int>(info, device, capability_major) +
                                 query<int>(info, device, capability_minor);
    cards.push_back(card);
  }

  std::vector<void*> platforms() const {
    // Khronos's loader splits this list in place, which hides drivers from child processes.
    char* const drivers = std::getenv("OCL_ICD_FILENAMES");
    const std::string whole = drivers != nullptr ? drivers : "";
    std::vector<void*> found = list(api->clGetPlatformIDs);
    std::ranges::copy(whole, drivers);
    return found;
  }

  void start() {
    const auto library = SharedLibrary::open("libOpenCL.so.1");
    if (!library) {
      fail(ErrorKind::device,
           "OpenCL: missing, since libOpenCL.so.1 was not found; install a loader ",
           "and a driver, such as with: apt install ocl-icd-libopencl1 pocl-opencl-icd");
    }
    note_driver_start();
    api.emplace(*library);
    if (library->symbol("clSVMAlloc") != nullptr) svm.emplace(*library);
    for (void* platform : platforms()) {
      const auto version = query<std::string>(api->clGetPlatformInfo, platform, platform_version);
      discovery.notes.push_back(text_of(
          query<std::string>(api->clGetPlatformInfo, platform, platform_name), ": ", version));
      const Flags types = type_cpu | type_gpu | type_accelerator;
      try {
        for (void* device : list(api->clGetDeviceIDs, platform, types))
          add_card(platform, device, version);
      } catch (const Error& error) {
        // One faulty driver must not hide the devices of the platforms after it.
        discovery.notes.back() += std::format(" (skipped: {})", error.what());
      }
    }
    if (cards.empty()) {
      fail(ErrorKind::device,
           "OpenCL: the loader found no device; install your GPU maker's OpenCL ",
           "driver, or for the CPU: apt install pocl-opencl-icd");
    }
  }
};

}  // namespace

const System& system() {
  static const System* const instance = [] {
    auto* found = new Survey;
    try {
      found->start();
    } catch (const Error& error) {
      found->discovery.notes.emplace_back(error.what());
    }
    std::ranges::stable_partition(found->cards,
                                  [](const Card& it) { return it.candidate.info.is_gpu; });
    for (const Card& card : found->cards) found->discovery.devices.push_back(card.candidate);
    return found;
  }();
  return *instance;
}

}  // namespace ndgpu::opencl
