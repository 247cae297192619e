// The callbacks that a language binding has installed, and what it calls before a fork.
#include "runtime/hooks.hpp"

#include "library/packages.hpp"

namespace ndgpu {
namespace {

constinit InterpreterHooks installed_hooks;

}  // namespace

void set_interpreter_hooks(const InterpreterHooks& hooks) { installed_hooks = hooks; }
const InterpreterHooks& get_interpreter_hooks() { return installed_hooks; }

void prepare_for_fork() {
  if (!library::is_openblas_broken_by_fork()) library::find_openblas();
}

}  // namespace ndgpu
