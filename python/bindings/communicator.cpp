// Collectives.
#include "convert.hpp"

namespace ndgpu::python {
namespace {

Combine to_combine(const std::string& op) {
#define NDGPU_ROW(name, constant) #name,
  return to_choice<Combine>("op", op, {NDGPU_COMBINERS(NDGPU_ROW)});
#undef NDGPU_ROW
}

}  // namespace

void bind_communicator(nb::module_& module) {
  using Self = const Communicator&;
  using Text = const std::string&;
  nb::class_<Communicator>(module, "Communicator", "One rank of a group of CUDA devices.")
      .def(
          "__init__",
          [](Communicator* self, const nb::bytes& id, int rank, int size,
             const DeviceLike& device) {
            const MaybeDevice chosen = to_device(device);
            const std::string_view bytes(id.c_str(), id.size());
            unlocked([&] { return new (self) Communicator(bytes, rank, size, chosen); });
          },
          "id"_a, "rank"_a, "size"_a, "device"_a = nb::none())
      .def_static(
          "make_id",
          [] {
            const std::string id = unlocked(Communicator::make_id);
            return nb::bytes(id.data(), id.size());
          },
          "One rank makes it, and sends it to the others.")
      .def_prop_ro("rank", &Communicator::rank)
      .def_prop_ro("size", &Communicator::size)
      .def_prop_ro("device", &Communicator::device)
      .def(
          "all_reduce",
          [](Self self, const Array& x, Text op) { return self.all_reduce(x, to_combine(op)); },
          "x"_a, "op"_a = "sum", Unlocked())
      .def(
          "reduce",
          [](Self self, const Array& x, int root, Text op) {
            return self.reduce(x, root, to_combine(op));
          },
          "x"_a, "root"_a = 0, "op"_a = "sum", Unlocked(), "None, except at the root.")
      .def(
          "reduce_scatter",
          [](Self self, const Array& x, Text op) { return self.reduce_scatter(x, to_combine(op)); },
          "x"_a, "op"_a = "sum", Unlocked(), "This rank's equal share of the first axis.")
      .def("broadcast", &Communicator::broadcast, "x"_a, "root"_a = 0, Unlocked())
      .def("all_gather", &Communicator::all_gather, "x"_a, Unlocked(),
           "Every rank's, along a new first axis.")
      .def("send", &Communicator::send, "x"_a, "to"_a, Unlocked())
      .def("receive", &Communicator::receive, "out"_a, "source"_a, Unlocked())
      .def("send_receive", &Communicator::send_receive, "x"_a, "to"_a, "source"_a, Unlocked());
}

}  // namespace ndgpu::python
