// The whole C++ interface.
#pragma once

#include "ndgpu/argument_checks.hpp"
#include "ndgpu/array.hpp"
#include "ndgpu/capture.hpp"
#include "ndgpu/communicator.hpp"
#include "ndgpu/device.hpp"
#include "ndgpu/dlpack.hpp"
#include "ndgpu/fourier.hpp"
#include "ndgpu/functions.hpp"
#include "ndgpu/inspect.hpp"
#include "ndgpu/interop.hpp"
#include "ndgpu/kernel.hpp"
#include "ndgpu/operators.hpp"
#include "ndgpu/stream.hpp"
#include "ndgpu/types.hpp"
