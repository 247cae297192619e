// The OpenCL loader, the devices that it finds, and how calls to it are checked.
#pragma once

#include "core/error.hpp"
#include "driver/gpu_driver.hpp"
#include "driver/opencl/api.hpp"

namespace ndgpu::opencl {

inline bool is_out_of_memory(int status) {
  return status == allocation_failure || status == out_of_host_memory;
}

inline void check(int status, const char* action) {
  if (status == 0) return;
  fail(is_out_of_memory(status) ? ErrorKind::memory : ErrorKind::device, "OpenCL: cannot ", action,
       ": error ", status, status == out_of_resources ? ", out of resources" : "");
}

/// The result of a `clGet...Info` function.
template <class T, class... Keys>
T query(auto function, Keys... keys) {
  T value{};
  if constexpr (std::same_as<T, std::string>) {
    size_t size = 0;
    check(function(keys..., 0, nullptr, &size), "answer a query");
    value.resize(size);
    check(function(keys..., size, value.data(), nullptr), "answer a query");
    value.resize(std::min(value.find('\0'), size));
  } else {
    check(function(keys..., sizeof value, &value, nullptr), "answer a query");
  }
  return value;
}

/// The result of a `clCreate...` function.
template <class... Arguments>
void* create(const char* action, auto function, Arguments... arguments) {
  int status = 0;
  void* handle = function(arguments..., &status);
  check(status, action);
  return handle;
}

struct Card {
  void* platform = nullptr;
  void* device = nullptr;
  DeviceCandidate candidate;
  GpuInfo gpu_info;
  /// The build options of every program, and those that a portable one has besides.
  std::string options = "-w";
  std::string portable_options;
  /// Whether the process must not exit while the device has queued work; see exit.hpp.
  bool drains_at_exit = false;
};

struct System {
  std::optional<Api> api;
  std::optional<SvmApi> svm;
  std::vector<Card> cards;
  Discovery discovery;
};

/// Opens the platforms on the first call.
const System& system();

}  // namespace ndgpu::opencl
