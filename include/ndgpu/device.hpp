// Devices, and control over when recorded work runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ndgpu/api.h"
#include "ndgpu/tables.h"

namespace ndgpu {

class Engine;

/// A handle to "cuda:N", "opencl:N" or "cpu". Making one starts its driver.
class NDGPU_API Device {
 public:
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}
  /// Makes `Device(0)` an error, where it would be a null name.
  Device(std::nullptr_t) = delete;
  explicit Device(Engine& engine) : engine_(&engine) {}

  const std::string& name() const;
  /// The maker's name for the hardware.
  const std::string& description() const;
  bool has_float64() const;
  bool is_gpu() const;
  std::int64_t memory_bytes() const;
  Engine& engine() const { return *engine_; }
  bool operator==(const Device&) const = default;

 private:
  Engine* engine_;
};

/// Every usable device: CUDA, then OpenCL, then the CPU.
NDGPU_API std::vector<Device> devices();
/// Where new arrays go: this thread's choice, else `NDGPU_DEVICE`, else the best device present.
NDGPU_API Device default_device();
/// Sets, or with nothing clears, this thread's choice of device. Returns the choice before.
NDGPU_API std::optional<Device> set_default_device(std::optional<Device> device);

/// Makes a device this thread's default until the end of the scope.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) : previous_(set_default_device(device)) {}
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { set_default_device(previous_); }

 private:
  std::optional<Device> previous_;
};

/// Launches what is pending on every device, and waits for it.
NDGPU_API void synchronize();
/// With `false`, every operation runs at once, as under `NDGPU_FUSE=0`. Returns the setting before.
NDGPU_API bool set_fusion(bool enabled);
/// Whether a GPU runs small operations through its interpreter, which spares compiling a kernel:
/// wherever it can, never, or (with nothing) where that should be faster. Returns the setting
/// before.
NDGPU_API std::optional<bool> set_interpreting(std::optional<bool> always);

struct Stats {
#define NDGPU_ROW(name) std::int64_t name = 0;
  NDGPU_COUNTERS(NDGPU_ROW)
#undef NDGPU_ROW
};

/// Counters of one device, or their sums over the devices in use.
NDGPU_API Stats stats(std::optional<Device> device = {});
/// Restarts `peak_bytes` from the bytes now in use, on every device.
NDGPU_API void reset_peak_bytes();

/// A report of the devices and libraries found, and how to get each one that is missing.
NDGPU_API std::string doctor();

}  // namespace ndgpu
