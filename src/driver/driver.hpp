// What a driver does for one device: memory, copies, and for a GPU compiling and launching. Work
// goes to the current one of its in-order queues, and is given by one thread at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/numbers.hpp"

namespace ndgpu {

struct DeviceInfo {
  std::string description;
  int64_t memory_bytes = 0;
  int64_t largest_buffer = 0;
  /// Multiprocessors, compute units or threads.
  int64_t units = 1;
  bool has_float64 = true;
  bool is_gpu = false;
  /// An OpenCL GPU's maker, by its PCI number.
  unsigned vendor = 0;
};

/// What another library needs, to put work on a driver's queue.
struct NativeQueue {
  /// OpenCL's device and context.
  void* device = nullptr;
  void* context = nullptr;
  void* queue = nullptr;
  /// The version of the toolkit that suits a CUDA device; 0 for any other.
  int cuda_major = 0;
};

/// CUDA's legacy default stream, and none at all, as DLPack numbers them.
inline constexpr std::intptr_t default_stream = 1;
inline constexpr std::intptr_t no_stream = -1;

inline constexpr std::string_view lost_device =
    "The device is lost, with all of its arrays, until the process is started again";

/// A point in a queue. Any thread may use it.
class Marker {
 public:
  virtual ~Marker() = default;
  virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  /// Both are of one driver, timed and reached.
  virtual double seconds_since(const Marker& earlier) const = 0;
};

/// A handle that lets go of its object.
using Owned = std::shared_ptr<void>;

class Driver {
 public:
  virtual ~Driver() = default;
  virtual const DeviceInfo& info() const = 0;
  /// A handle to memory aligned to at least 16 bytes, or null if there is no room.
  virtual void* allocate(int64_t bytes) = 0;
  /// Work already queued may still use the memory. Any thread may call it.
  virtual void release(void* handle) noexcept = 0;
  /// Returns once `source` may be reused.
  virtual void upload(void* handle, const void* source, int64_t bytes) = 0;
  /// Waits for the queue, and returns once `destination` is filled.
  virtual void download(void* destination, void* handle, int64_t offset, int64_t bytes) = 0;

  void* queue() const { return queue_; }
  void use_queue(void* queue) { queue_ = queue; }
  /// Waits for a queue. Any thread may.
  virtual void finish(void* queue) = 0;
  void synchronize() { finish(queue_); }
  /// The point that the current queue has been filled to.
  virtual std::shared_ptr<Marker> mark(bool timed) = 0;
  /// Makes the current queue's later work wait for a marker.
  virtual void follow(const Marker& /*marker*/) {}

  /// Makes later work on another library's stream, numbered as by DLPack, wait for the queue.
  virtual void hand_over(std::intptr_t /*stream*/) { synchronize(); }
  /// The reverse, for a stream that is not the default one.
  virtual void take_over(std::intptr_t /*stream*/) {}
  /// Throws if it can tell that another library's handle is not to this much of its memory.
  virtual void check_foreign(const char* /*operation*/, void* /*handle*/, int64_t /*bytes*/) {}
  /// With the queue that the driver started with.
  virtual NativeQueue native() const { return {}; }
  /// Waits for other libraries' work on the device too.
  virtual void synchronize_all_streams() {}
  /// `mailbox_bytes` of host memory that a kernel can take as a buffer; null if there is none.
  virtual void* mailbox() { return nullptr; }

  static constexpr int64_t mailbox_bytes = 512;

 private:
  void* queue_ = nullptr;
};

/// A device that may or may not start.
struct DeviceCandidate {
  DeviceInfo info;
  /// Why it cannot be used, and the cure; empty if it can.
  std::string problem;
  /// Whether its driver does not promise to keep float32 subnormals.
  bool flushes_subnormals = false;
};

/// What a look for one kind of device found.
struct Discovery {
  std::vector<DeviceCandidate> devices;
  /// A line on each library: its version, or why it is missing and how to get it.
  std::vector<std::string> notes;
  /// The version of the toolkit that suits the CUDA devices, if any.
  int cuda_major = 0;
};

}  // namespace ndgpu
