// PoCL and rusticl compile and run kernels on threads of their own, and crash if the process's
// static objects are destroyed meanwhile. So queues are finished before that. NVIDIA's need not be,
// and Oclgrind's must not be: it would run their work on a thread whose own objects have gone.
#pragma once

#include "driver/opencl/system.hpp"

namespace ndgpu::opencl {

/// Takes over a reference to `queue`, and waits for its work when that ends or the process exits.
Owned finished_before_exit(const Api& api, void* queue);

}  // namespace ndgpu::opencl
