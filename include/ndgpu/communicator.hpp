// Collectives among CUDA devices, through NCCL. docs/scaling.md explains them.
#pragma once

#include <memory>

#include "ndgpu/functions.hpp"

namespace ndgpu {

#define NDGPU_ROW(name, constant) name,
enum class Combine : std::uint8_t { NDGPU_COMBINERS(NDGPU_ROW) };
#undef NDGPU_ROW

/// One rank's handle to a group of ranks, each of which has a CUDA device to itself. All must make
/// the same calls in the same order, with arrays of one shape and dtype. A call is queued on the
/// current stream after the work that it depends on, and is not waited for.
class NDGPU_API Communicator {
 public:
  static constexpr std::size_t id_bytes = 128;
  /// One rank makes it, and sends it to the others by any means.
  static std::string make_id();
  /// Waits for all `size` ranks to join.
  Communicator(std::string_view id, int rank, int size, MaybeDevice device = {});

  int rank() const;
  int size() const;
  Device device() const;

  Array all_reduce(const Array& x, Combine how = Combine::sum) const;
  /// Only the root gets a result.
  MaybeArray reduce(const Array& x, int root = 0, Combine how = Combine::sum) const;
  /// This rank's equal share of the first axis.
  Array reduce_scatter(const Array& x, Combine how = Combine::sum) const;
  /// The root's `x`. The others' give only the shape and dtype.
  Array broadcast(const Array& x, int root = 0) const;
  /// Every rank's, along a new first axis.
  Array all_gather(const Array& x) const;
  /// Until `to` receives it, this stream's later work waits.
  void send(const Array& x, int to) const;
  void receive(const Array& out, int from) const;
  /// Both at once, as ranks that swap or form a ring must. Returns an array like `x`.
  Array send_receive(const Array& x, int to, int from) const;

 private:
  class Member;
  std::shared_ptr<Member> member_;
};

}  // namespace ndgpu
