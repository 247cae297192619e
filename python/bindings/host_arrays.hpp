// The NumPy arrays that results are copied into.
#pragma once

#include "convert.hpp"

namespace ndgpu::python {

/// Of `model`'s shape and dtype, in C order.
nb::object empty_host_array(const Array& model);

}  // namespace ndgpu::python
