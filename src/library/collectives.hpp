// One rank's calls of NCCL, on dense buffers and the driver's current queue.
#pragma once

#include "library/nvidia.hpp"
#include "ndgpu/communicator.hpp"

namespace ndgpu::library {

class Collectives {
 public:
  static std::string make_id(int cuda_major);
  Collectives(GpuDriver& driver, std::string_view id, int rank, int size);

  /// The dtype in which NCCL combines this one's elements, or their parts.
  static DType carrier_of(DType dtype);
  /// Counts are of elements of a carrier; for `reduce_scatter`, those of one result.
  struct Reduction {
    int64_t count = 0;
    DType dtype = float32;
    Combine how = Combine::sum;
  };
  void all_reduce(const void* in, void* out, const Reduction& it) const;
  void reduce(const void* in, void* out, const Reduction& it, int root) const;
  void reduce_scatter(const void* in, void* out, const Reduction& it) const;
  void broadcast(const void* in, void* out, int64_t bytes, int root) const;
  void all_gather(const void* in, void* out, int64_t bytes) const;
  /// Either of `in` and `out` may be null.
  void exchange(const void* in, int to, void* out, int from, int64_t bytes) const;

 private:
  void call(const char* action, const std::function<int()>& work) const;

  NcclApi api_;
  GpuDriver& driver_;
  Owned communicator_;
};

}  // namespace ndgpu::library
