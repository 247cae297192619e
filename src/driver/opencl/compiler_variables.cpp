// Finds the drivers' variables by prefix, since each release adds some and an irrelevant one costs
// only a cache miss.
#include "driver/opencl/compiler_variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace ndgpu::opencl {
namespace {

// clang-format off
constexpr std::string_view prefixes[] = {
    "POCL_", "OCLGRIND_", "CLVK_",
    "AMD_OCL_", "AMD_COMGR_", "HSA_OVERRIDE_",                // ROCm
    "RUSTICL_", "CLOVER_", "AMD_DEBUG", "GALLIVM_", "LP_",    // Mesa
    "CL_CONFIG_", "IGC_", "NEO", "Inject", "Override"};       // Intel
// clang-format on

bool affects_compiler(std::string_view name) {
  // The location and size of a driver's own cache do not change what it compiles.
  return !name.contains("CACHE") &&
         std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string list_compiler_variables() {
  std::set<std::string_view> settings;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (affects_compiler(setting.substr(0, setting.find('=')))) settings.insert(setting);
  }
  std::string lines;
  for (const std::string_view setting : settings) lines.append(setting).push_back('\n');
  return lines;
}

}  // namespace ndgpu::opencl
