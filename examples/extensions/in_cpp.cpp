// An extension module in C++, whose `add_one(x)` takes an array and returns one.
#include <ndgpu/nanobind.hpp>

NB_MODULE(in_cpp, module) {
  module.def("add_one", [](const ndgpu::Array& x) { return x + 1; });
}
