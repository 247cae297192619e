// Reads Linux's list of PCI devices.
#include "driver/host/graphics_cards.hpp"

#include <algorithm>
#include <fstream>

namespace ndgpu {
namespace {

struct Maker {
  unsigned vendor;
  const char* advice;
};
constexpr Maker makers[] = {
    {0x1002,
     "AMD GPU: it has no usable OpenCL driver; install ROCm's rocm-opencl-runtime, or rusticl from "
     "Mesa 25 or later (mesa-opencl-icd; on Debian 12, from bookworm-backports) and set "
     "RUSTICL_ENABLE=radeonsi"},
    {0x8086,
     "Intel GPU: it has no usable OpenCL driver; get one with: apt install intel-opencl-icd"}};

unsigned number_in(const std::filesystem::path& file) {
  unsigned number = 0;
  std::ifstream(file) >> std::hex >> number;
  return number;
}

}  // namespace

std::vector<std::string> missing_gpu_drivers(std::span<const unsigned> served,
                                             const std::filesystem::path& bus) {
  constexpr unsigned display_class = 0x03;
  std::vector<unsigned> present;
  std::error_code ignored;
  for (const auto& it : std::filesystem::directory_iterator(bus, ignored)) {
    if (number_in(it.path() / "class") >> 16 == display_class)
      present.push_back(number_in(it.path() / "vendor"));
  }
  std::vector<std::string> lines;
  for (const auto& [vendor, advice] : makers) {
    if (std::ranges::contains(present, vendor) && !std::ranges::contains(served, vendor))
      lines.emplace_back(advice);
  }
  return lines;
}

}  // namespace ndgpu
