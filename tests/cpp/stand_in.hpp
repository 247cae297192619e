// A stand-in for a CUDA GPU, which compiles with NVRTC and runs nothing.
#pragma once

#include <gtest/gtest.h>

#include "driver/cuda/nvrtc.hpp"
#include "driver/host/host_driver.hpp"
#include "ndgpu/ndgpu.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

struct StandInCard {
  bool has_float64 = true;
  int64_t argument_bytes = 4096;
  int capability = 90;
  int nvrtc = 13;
  /// Whether the first wait after a launch finds a fault.
  bool fails = false;
};

class IdleFunction final : public GpuFunction {
 public:
  IdleFunction(int64_t argument_bytes, bool& launched)
      : argument_bytes_(argument_bytes), launched_(launched) {
    resources_.largest_group = 1024;
  }
  void enqueue(const LaunchShape& shape, std::span<const LaunchArgument> arguments) override {
    launched_ = true;
    EXPECT_GT(shape.groups[0], 0);
    int64_t bytes = 0;
    for (const LaunchArgument& it : arguments) bytes += static_cast<int64_t>(it.bytes);
    EXPECT_LE(bytes, argument_bytes_);
  }

 private:
  int64_t argument_bytes_;
  bool& launched_;
};

class CompilingDriver final : public GpuDriver {
 public:
  explicit CompilingDriver(const StandInCard& card)
      : fails_(card.fails),
        nvrtc_(cuda::Nvrtc::find(card.capability, card.nvrtc).value()),
        info_{"stand-in", int64_t{80} << 30, int64_t{80} << 30, 132, card.has_float64, true},
        gpu_info_{Dialect::cuda, true, card.argument_bytes, 2048, 1024, true, "stand-in"} {
    gpu_info_.capability = card.capability;
  }

  const DeviceInfo& info() const override { return info_; }
  const GpuInfo& gpu_info() const override { return gpu_info_; }
  void* allocate(int64_t /*bytes*/) override { return this; }
  void release(void* /*handle*/) noexcept override {}
  void finish(void* /*queue*/) override {
    if (std::exchange(launched_, false) && fails_)
      throw Error(ErrorKind::device, "the card is gone");
  }
  std::shared_ptr<Marker> mark(bool timed) override { return host_.mark(timed); }
  Compiled compile(const Program& program) override {
    EXPECT_TRUE(info_.has_float64 || program.text.find("#define T double") == std::string::npos);
    EXPECT_GT(nvrtc_.compile(program).binary.size(), program.entry.size() + 100);
    return {std::make_unique<IdleFunction>(gpu_info_.argument_bytes, launched_), {}};
  }
  std::unique_ptr<GpuFunction> load(const Program&, std::string_view) override { return nullptr; }
  Owned create_queue(int /*priority*/) override { return nullptr; }
  Owned adopt_queue(void* /*queue*/) override { return nullptr; }
  Owned allocate_pinned(int64_t bytes) override { return {std::calloc(bytes, 1), std::free}; }
  void enqueue_upload(void*, int64_t, const void*, int64_t, bool) override {}
  void enqueue_download(void*, void*, int64_t, int64_t) override {}
  int64_t free_bytes() const override { return int64_t{1} << 30; }
  UnifiedMemory allocate_unified(int64_t bytes) override {
    EXPECT_LE(bytes, free_bytes());
    return {this, {Owned(), this}};
  }

 private:
  bool fails_;
  bool launched_ = false;
  HostDriver host_{""};
  cuda::Nvrtc nvrtc_;
  DeviceInfo info_;
  GpuInfo gpu_info_;
};

class StandIn {
 public:
  explicit StandIn(const StandInCard& card = {})
      : engine_("cuda:0", std::make_unique<CompilingDriver>(card)) {}
  ~StandIn() { set_interpreting(interpreting_); }

  static Array stored(const Dims& shape, DType dtype = float32) {
    Array array = zeros(shape, dtype);
    eval(array);
    return array;
  }

  /// How many kernels are launched for what `make` returns.
  template <class Make>
  int64_t launches(const Make& make) {
    const int64_t before = engine_.stats().launches;
    {
      [[maybe_unused]] const auto results = make();
      engine_.synchronize();
    }
    engine_.synchronize();  // Results left as recipes hold their storages until a flush.
    return engine_.stats().launches - before;
  }

 private:
  Engine engine_;
  DeviceScope scope_{Device(engine_)};
  std::optional<bool> interpreting_ = set_interpreting(false);
};

}  // namespace ndgpu
