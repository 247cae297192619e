// DLPack's table of C functions, which exchanges arrays without calling Python.
#pragma once

#include "convert.hpp"

namespace ndgpu::python {

void bind_exchange_table(nb::class_<Array>& type);
/// Nothing if the object must be asked through `__dlpack__`.
MaybeArray import_by_table(nb::handle object);

}  // namespace ndgpu::python
