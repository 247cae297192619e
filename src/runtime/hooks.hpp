// The callbacks that a language binding has installed.
#pragma once

#include "ndgpu/interpreter_hooks.hpp"

namespace ndgpu {

const InterpreterHooks& get_interpreter_hooks();

}  // namespace ndgpu
