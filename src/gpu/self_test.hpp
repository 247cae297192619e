// A short test that an OpenCL driver compiles barriers correctly and waits for its queue.
#pragma once

#include "driver/gpu_driver.hpp"

namespace ndgpu::gpu {

/// Returns why the driver fails the test, or an empty string. The result is kept in the disk cache
/// under the driver's version, so the kernel is compiled and launched only once.
std::string run_self_test(GpuDriver& driver);

}  // namespace ndgpu::gpu
