// Devices of every installed OpenCL platform.
#pragma once

#include "driver/gpu_driver.hpp"

namespace ndgpu::opencl {

/// Opens the platforms on the first call. GPUs come first.
const Discovery& discover();
/// Starts one of the devices that `discover` found usable.
std::unique_ptr<GpuDriver> open_device(int number);
/// Starts a device on another library's `cl_command_queue`.
std::unique_ptr<GpuDriver> open_queue(void* queue);

}  // namespace ndgpu::opencl
