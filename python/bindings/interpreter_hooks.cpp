// Lets the library ask Python about pending signals and iteration, and tells it of forks.
#include "interpreter_hooks.hpp"

#include <unistd.h>

#include "interpreter_lock.hpp"
#include "ndgpu/interpreter_hooks.hpp"

namespace ndgpu::python {
namespace {

namespace nb = nanobind;

void run_signal_handlers() {
  // Python runs them only in the main thread.
  if (gettid() != getpid() || !nb::is_alive()) return;
  const Acquired acquired;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// A `for` loop over a class without `__iter__` ends when its `__getitem__` raises `IndexError`.
bool is_inside_getitem() {
  if (!nb::is_alive()) return false;
  const Acquired acquired;
  auto* const innermost = reinterpret_cast<PyObject*>(PyEval_GetFrame());
  for (nb::object frame = innermost != nullptr ? nb::borrow(innermost) : nb::none();
       !frame.is_none(); frame = frame.attr("f_back")) {
    if (frame.attr("f_code").attr("co_name").equal(nb::str("__getitem__"))) return true;
  }
  return false;
}

}  // namespace

void install_interpreter_hooks() {
  set_interpreter_hooks({run_signal_handlers, is_inside_getitem});
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("before") =
                                                          nb::cpp_function(prepare_for_fork));
}

}  // namespace ndgpu::python
