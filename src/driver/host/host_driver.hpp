// The CPU as a device. A handle is a pointer, and work is done by the time it is launched.
#pragma once

#include <chrono>
#include <cstdlib>

#include "core/error.hpp"
#include "driver/driver.hpp"
#include "driver/host/system.hpp"
#include "driver/host/thread_pool.hpp"

namespace ndgpu {

class HostDriver final : public Driver {
 public:
  explicit HostDriver(std::string_view instruction_set)
      : info_{.description = text_of(thread_count(), " threads, ", instruction_set),
              .memory_bytes = physical_memory_bytes(),
              .largest_buffer = physical_memory_bytes(),
              .units = thread_count()} {}

  const DeviceInfo& info() const override { return info_; }
  void* allocate(int64_t bytes) override { return allocate_pages(bytes); }
  void release(void* handle) noexcept override { std::free(handle); }
  void upload(void* handle, const void* source, int64_t bytes) override {
    parallel_copy(handle, source, bytes);
  }
  void download(void* destination, void* handle, int64_t offset, int64_t bytes) override {
    parallel_copy(destination, static_cast<const char*>(handle) + offset, bytes);
  }
  void finish(void* /*queue*/) override {}
  std::shared_ptr<Marker> mark(bool /*timed*/) override { return std::make_shared<Moment>(); }

 private:
  struct Moment final : Marker {
    bool is_reached() const override { return true; }
    void wait() const override {}
    double seconds_since(const Marker& earlier) const override {
      return std::chrono::duration<double>(time - static_cast<const Moment&>(earlier).time).count();
    }
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };

  DeviceInfo info_;
};

}  // namespace ndgpu
