// Streams, events, and memory that the host and a device can both reach.
#pragma once

#include <memory>

#include "ndgpu/functions.hpp"

namespace ndgpu {

class Marker;
struct StreamState;

/// A point in a stream's work.
class NDGPU_API Event {
 public:
  /// Launches what is pending, and marks the end of the thread's current stream.
  explicit Event(MaybeDevice device = {});

  bool is_done() const;
  void synchronize() const;
  /// Waits for both, which must be of one device.
  double seconds_since(const Event& earlier) const;

 private:
  friend class Stream;
  Event(Device device, const std::shared_ptr<StreamState>& stream);

  Device device_;
  std::shared_ptr<Marker> marker_;
};

/// A shared handle to a queue of one device's work. Work on different streams may overlap, except
/// where it touches the same array or memory: that keeps program order by itself.
class NDGPU_API Stream {
 public:
  /// On CUDA, the work of a stream with a priority above 0 goes ahead of that with a lower one.
  explicit Stream(int priority = 0, MaybeDevice device = {});
  /// Works on your `CUstream`, which must outlive the last handle, or on your in-order
  /// `cl_command_queue` of the device's context.
  static Stream adopt(void* queue, MaybeDevice device = {});
  /// The stream that this thread's work on the device goes to.
  static Stream current(MaybeDevice device = {});

  Device device() const { return device_; }
  /// The `CUstream` or `cl_command_queue`; null on the CPU.
  void* handle() const;
  /// Launches what is pending, sends this thread's later work on the device here, and returns the
  /// stream that had it.
  Stream make_current() const;
  Event record() const { return {device_, state_}; }
  /// Later work on this stream waits for the event. The host does not, unless the event is of
  /// another device.
  void wait(const Event& event) const;
  void synchronize() const { record().synchronize(); }
  bool operator==(const Stream&) const = default;

 private:
  Stream(Device device, std::shared_ptr<StreamState> state)
      : device_(device), state_(std::move(state)) {}

  Device device_;
  /// Null for the stream that the device starts with.
  std::shared_ptr<StreamState> state_;
};

/// Makes a stream current until the end of the scope, by which its work is launched.
class StreamScope {
 public:
  explicit StreamScope(const Stream& stream) : previous_(stream.make_current()) {}
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope() { previous_.make_current(); }

 private:
  Stream previous_;
};

/// Zeros on the CPU, in page-locked memory that `device` can copy to and from by itself.
NDGPU_API Array empty_pinned(const Dims& shape, MaybeDType dtype = {}, MaybeDevice device = {});
/// Copies between a GPU's array and a contiguous one from `empty_pinned`, of the same shape and
/// dtype, on the current stream. It does not wait, though ndgpu's own uses of either array do.
NDGPU_API void copy_async(const Array& destination, const Array& source);

/// Zeros on the device that the host can address too. Work on them ends before its call returns.
NDGPU_API Array empty_unified(const Dims& shape, MaybeDType dtype = {}, MaybeDevice device = {});
NDGPU_API bool is_unified(const Array& x);
/// An array on the CPU over the same elements as a unified one.
NDGPU_API Array host_view(const Array& x);
/// Hints on the memory that a unified array spans. The first starts to move it to its own device,
/// or to "cpu".
NDGPU_API void prefetch(const Array& x, MaybeDevice device = {});
NDGPU_API void advise(const Array& x, Advice advice);

}  // namespace ndgpu
