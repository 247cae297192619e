// The CUDA driver, and the cards that it finds.
#pragma once

#include "driver/cuda/nvrtc.hpp"
#include "driver/gpu_driver.hpp"

namespace ndgpu::cuda {

struct Card {
  int handle = 0;
  bool has_unified_memory = false;
  GpuInfo gpu_info;
  std::optional<Nvrtc> nvrtc;
  std::optional<HopperApi> hopper;
};

struct System {
  std::optional<DriverApi> api;
  std::optional<HintApi> hints;
  std::vector<Card> cards;
  Discovery discovery;

  void check(int status, const char* action, std::string_view detail = {}) const;
};

/// Opens the driver on the first call. It creates no context.
const System& system();

}  // namespace ndgpu::cuda
