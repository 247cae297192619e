// A driver whose device has memory of its own and compiles kernels from source.
#pragma once

#include <functional>
#include <string_view>

#include "driver/driver.hpp"
#include "driver/gpu_function.hpp"

namespace ndgpu {

enum class Dialect : std::uint8_t { cuda, opencl };

struct GpuInfo {
  Dialect dialect = Dialect::cuda;
  /// Whether kernels may use NVIDIA's PTX instructions, and count on warps of 32.
  bool has_ptx = false;
  int64_t argument_bytes = 0;
  /// Work items that one unit keeps in flight.
  int64_t items_per_unit = 0;
  int64_t largest_group = 0;
  /// Whether a group that has started goes on running while another waits for it.
  bool groups_progress = false;
  /// Everything besides the source that decides what the compiler produces.
  std::string compiler;
  /// The most memory that one group can have.
  int64_t group_bytes = 32 << 10;
  /// An NVIDIA card's compute capability, such as 90 for 9.0; else 0.
  int capability = 0;
  bool has_int64_atomics = true;
  /// Whether float32 division and square root are correctly rounded.
  bool rounds_division = true;
};

/// Memory that both the host and kernels can address.
struct UnifiedMemory {
  void* handle = nullptr;
  Owned host;
};

class GpuDriver : public Driver {
 public:
  struct Compiled {
    std::unique_ptr<GpuFunction> function;
    /// What `load` takes.
    std::string binary;
  };

  virtual const GpuInfo& gpu_info() const = 0;
  /// May be called from several threads at once, as may `load`.
  virtual Compiled compile(const Program& program) = 0;
  /// Null if the driver rejects the binary.
  virtual std::unique_ptr<GpuFunction> load(const Program& program, std::string_view binary) = 0;
  /// The program's PTX; empty on other makers' devices.
  virtual std::string assembly(const Program& /*program*/) { return {}; }
  /// Returns `call()`, made with the device as the thread's current one.
  virtual int enter(const std::function<int()>& call) const { return call(); }
  /// Sends launches on to the device, if the driver holds them back.
  virtual void submit() {}
  /// Between these two, the driver may gather launches, and send a run that it knows as one.
  virtual void begin_replay() {}
  virtual void end_replay() {}

  /// A higher priority runs sooner, where the driver has priorities.
  virtual Owned create_queue(int priority) = 0;
  /// Throws unless another library's queue can be used.
  virtual Owned adopt_queue(void* queue) = 0;

  /// Page-locked host memory.
  virtual Owned allocate_pinned(int64_t bytes) = 0;
  /// A pinned `source` is read some time before the next `synchronize` returns; any other, at once.
  virtual void enqueue_upload(void* handle, int64_t offset, const void* source, int64_t bytes,
                              bool pinned) = 0;
  virtual void enqueue_download(void* pinned, void* handle, int64_t offset, int64_t bytes) = 0;
  // Large copies pass through two pinned buffers, so that the bus moves one piece while the host's
  // threads copy the next.
  void upload(void* handle, const void* source, int64_t bytes) final;
  void download(void* destination, void* handle, int64_t offset, int64_t bytes) final;

  /// The device's memory that no process is using, as far as the driver can tell.
  virtual int64_t free_bytes() const { return info().memory_bytes; }
  /// It starts as the host's.
  virtual UnifiedMemory allocate_unified(int64_t bytes) = 0;
  /// Work on unified memory stands between these two. The second waits for it.
  virtual void give_to_device(void* /*handle*/, void* /*host*/) {}
  virtual void give_to_host(void* /*handle*/, int64_t /*bytes*/) { synchronize(); }
  /// Hints, which a driver may ignore.
  virtual void prefetch(void* /*host*/, int64_t /*bytes*/, bool /*to_host*/) {}
  virtual void advise(void* /*host*/, int64_t /*bytes*/, Advice /*advice*/) {}

 private:
  /// Where a copy of `bytes` stages its piece number `piece`.
  std::byte* stage(int64_t bytes, int64_t piece);

  Owned small_stage_;
  Owned large_stages_;
};

}  // namespace ndgpu
