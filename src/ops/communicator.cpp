// Collectives on arrays: their checks, and the dense copies that the library needs.
#include "driver/cuda/cuda_driver.hpp"
#include "library/collectives.hpp"
#include "ops/compose.hpp"

namespace ndgpu {

using library::Collectives;
using namespace ops;

namespace {

/// Maps the bits of floats to signed integers of the same order, and back.
Array flip_negative_bits(const Array& bits, int64_t largest) {
  return where(less(bits, 0), bitwise_xor(bits, largest), bits);
}

}  // namespace

class Communicator::Member : public std::enable_shared_from_this<Member> {
 public:
  Member(std::string_view id, int rank, int size, Device device)
      : rank(rank), size(size), device(device), library_(device.engine().gpu(), id, rank, size) {}

  void check(const char* name, const Array& x, std::initializer_list<int> peers = {}) const {
    if (x.device() != device)
      fail(ErrorKind::value, name, ": the array is on ", x.device().name(), ", not ",
           device.name());
    for (const int it : peers) {
      if (it < 0 || it >= size)
        fail(ErrorKind::value, name, ": there is no rank ", it, " among ", size);
    }
  }

  /// Queues `step(library, in, out)`, and returns `out`. Without `x` or `shape`, that one is null.
  template <class Step>
  MaybeArray run(const char* name, const MaybeArray& x, const std::optional<Dims>& shape,
                 DType dtype, Step step) {
    Engine& engine = device.engine();
    const MaybeArray in = x && !x->is_contiguous() ? x->copy() : x;
    if (shape) check_shape(name, *shape, dtype);
    MaybeArray out = shape ? MaybeArray(engine.unfilled(c_layout(*shape), dtype)) : std::nullopt;
    if ((in ? in : out)->size() == 0) return out;
    std::vector<Use> uses;
    if (in) uses.push_back({in->storage(), false, in->nbytes()});
    if (out) uses.push_back({out->storage(), true});
    const int64_t offset = in ? in->layout().offset * itemsize(in->dtype()) : 0;
    engine.launch(
        name,
        [self = shared_from_this(), step, offset, reads = in.has_value(), writes = out.has_value()](
            std::span<void* const> handles, auto /*scalars*/) {
          // One communicator's calls keep their order across streams.
          self->device.engine().pool().order().use(self.get(), true);
          step(self->library_,
               reads ? static_cast<const std::byte*>(handles.front()) + offset : nullptr,
               writes ? handles.back() : nullptr);
        },
        uses);
    return out;
  }

  /// The same for `step(library, in, out, reduction)`, in a dtype that the library can combine.
  template <class Step>
  Array combine(const char* name, const Array& x, const Dims& shape, Combine how, Step step) {
    const bool complex = is_complex(x.dtype());
    if (complex && how != Combine::sum)
      fail(ErrorKind::type, name, ": ", x.dtype(), " can only be summed");
    if (x.dtype() == bool_ && how == Combine::sum) how = Combine::max;
    const DType carrier = Collectives::carrier_of(x.dtype());
    if (is_inexact(carrier) && (how == Combine::min || how == Combine::max)) {
      // NCCL may drop a NaN, so it compares integer keys, of which a NaN's is the one that wins.
      const DType key_dtype = carrier == float64 ? int64 : int32;
      const int64_t largest = carrier == float64 ? INT64_MAX : INT32_MAX;
      const Array keys = where(isnan(x), how == Combine::max ? largest : ~largest,
                               flip_negative_bits(view_as(as(x, carrier), key_dtype), largest));
      const Array bits = flip_negative_bits(combine(name, keys, shape, how, step), largest);
      const Array result(view_as(bits, carrier), bits.layout(), Mutability::writable);
      return as(result, x.dtype());
    }
    const Collectives::Reduction reduction{Layout{shape, {}}.size() * (complex ? 2 : 1), carrier,
                                           how};
    const Array terms = complex ? x : as(x, carrier);
    return as(*run(name, terms, shape, terms.dtype(),
                   [=](auto& library, auto in, auto out) { step(library, in, out, reduction); }),
              x.dtype());
  }

  const int rank;
  const int size;
  const Device device;

 private:
  Collectives library_;
};

std::string Communicator::make_id() {
  const int major = cuda::discover().cuda_major;
  if (major == 0)
    fail(ErrorKind::device, "Communicator: NCCL needs a CUDA device, and there is none");
  return Collectives::make_id(major);
}

Communicator::Communicator(std::string_view id, int rank, int size, MaybeDevice device) {
  if (id.size() != id_bytes)
    fail(ErrorKind::value, "Communicator: an id has ", id_bytes, " bytes, not ", id.size());
  if (rank < 0 || rank >= size)
    fail(ErrorKind::value, "Communicator: there is no rank ", rank, " among ", size);
  const Device chosen = or_default(device);
  if (chosen.engine().native().cuda_major == 0)
    fail(ErrorKind::device, "Communicator: NCCL needs CUDA; on ", chosen.name(), ", use MPI");
  member_ = std::make_shared<Member>(id, rank, size, chosen);
}

int Communicator::rank() const { return member_->rank; }
int Communicator::size() const { return member_->size; }
Device Communicator::device() const { return member_->device; }

Array Communicator::all_reduce(const Array& x, Combine how) const {
  member_->check("all_reduce", x);
  return member_->combine("all_reduce", x, x.shape(), how, std::mem_fn(&Collectives::all_reduce));
}

MaybeArray Communicator::reduce(const Array& x, int root, Combine how) const {
  member_->check("reduce", x, {root});
  const Array result = member_->combine(
      "reduce", x, x.shape(), how,
      [root](auto& library, auto in, auto out, auto it) { library.reduce(in, out, it, root); });
  return rank() == root ? MaybeArray(result) : std::nullopt;
}

Array Communicator::reduce_scatter(const Array& x, Combine how) const {
  member_->check("reduce_scatter", x);
  if (x.ndim() == 0 || x.shape()[0] % size() != 0)
    fail(ErrorKind::value, "reduce_scatter: shape ", x.shape(), " does not split among ", size(),
         " ranks");
  return member_->combine("reduce_scatter", x, with_extent(x.shape(), 0, x.shape()[0] / size()),
                          how, std::mem_fn(&Collectives::reduce_scatter));
}

Array Communicator::broadcast(const Array& x, int root) const {
  member_->check("broadcast", x, {root});
  return *member_->run("broadcast", rank() == root ? MaybeArray(x) : std::nullopt, x.shape(),
                       x.dtype(), [root, bytes = x.nbytes()](auto& library, auto in, auto out) {
                         library.broadcast(in, out, bytes, root);
                       });
}

Array Communicator::all_gather(const Array& x) const {
  member_->check("all_gather", x);
  return *member_->run("all_gather", x, joined({size()}, x.shape()), x.dtype(),
                       [bytes = x.nbytes()](auto& library, auto in, auto out) {
                         library.all_gather(in, out, bytes);
                       });
}

namespace {

auto exchanging(const Array& x, int to, int from) {
  return [=, bytes = x.nbytes()](auto& library, auto in, auto out) {
    library.exchange(in, to, out, from, bytes);
  };
}

void refuse_own(const char* name, bool own) {
  if (own) fail(ErrorKind::value, name, ": a rank would wait for itself; use send_receive");
}

}  // namespace

void Communicator::send(const Array& x, int to) const {
  member_->check("send", x, {to});
  refuse_own("send", to == rank());
  member_->run("send", x, {}, x.dtype(), exchanging(x, to, to));
}

void Communicator::receive(const Array& out, int from) const {
  member_->check("receive", out, {from});
  refuse_own("receive", from == rank());
  if (out.mutability() != Mutability::writable)
    fail(ErrorKind::value, "receive: the array is read-only");
  assign(out, *member_->run("receive", {}, out.shape(), out.dtype(), exchanging(out, from, from)));
}

Array Communicator::send_receive(const Array& x, int to, int from) const {
  member_->check("send_receive", x, {to, from});
  if ((to == rank()) != (from == rank()))
    fail(ErrorKind::value, "send_receive: a rank that is one of its peers must be both");
  return *member_->run("send_receive", x, x.shape(), x.dtype(), exchanging(x, to, from));
}

}  // namespace ndgpu
