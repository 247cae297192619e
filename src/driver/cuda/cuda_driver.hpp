// NVIDIA GPUs, through the CUDA driver API.
#pragma once

#include "driver/cuda/api.hpp"
#include "driver/gpu_driver.hpp"

namespace ndgpu::cuda {

/// Opens the driver on the first call. It creates no context.
const Discovery& discover();
/// The device whose own memory this is.
int device_number_of(const void* memory);
/// Starts one of the devices that `discover` found usable.
std::unique_ptr<GpuDriver> open_device(int number);

/// A place in an allocation, as another process can find it.
struct IpcMemory {
  IpcHandle handle{};
  int64_t offset = 0;
};
/// These take a driver from `open_device`. An import gives the allocation, and its bytes.
IpcMemory export_memory(GpuDriver& driver, void* memory);
std::pair<Owned, int64_t> import_memory(GpuDriver& driver, const IpcHandle& handle);

}  // namespace ndgpu::cuda
