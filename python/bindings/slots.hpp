// An operator that is defined as a method costs a lookup and a generic call each time, which is
// more than recording it does. So the interpreter is also given the function itself, as a slot.
// Defining a method resets its slot, so slots are set last.
#pragma once

#include "convert.hpp"

namespace ndgpu::python {

template <auto function, class... Arguments>
PyObject* slot(Arguments... arguments) noexcept {
  try {
    return function(arguments...).release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

}  // namespace ndgpu::python
