// Names the driver that an AMD or Intel GPU lacks.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace ndgpu {

/// A line for each of those makers that has a card in Linux's folder of PCI devices, and none among
/// the `served`, which are the PCI vendor numbers of OpenCL's GPUs.
std::vector<std::string> missing_gpu_drivers(
    std::span<const unsigned> served, const std::filesystem::path& bus = "/sys/bus/pci/devices");

}  // namespace ndgpu
