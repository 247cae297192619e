// The back end for the CPU, which needs no compiler at run time.
#pragma once

#include "library/libraries.hpp"

namespace ndgpu::cpu {

std::unique_ptr<Backend> make_backend(library::Libraries& libraries);

}  // namespace ndgpu::cpu
