// Lets the library ask Python about pending signals and iteration.
#pragma once

namespace ndgpu::python {

void install_interpreter_hooks();

}  // namespace ndgpu::python
