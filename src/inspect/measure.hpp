// What a device is measured to do.
#pragma once

#include "ndgpu/device.hpp"

namespace ndgpu {

/// The bytes a second that a large copy reads and writes. It is measured once.
double bandwidth_of(Device device);

}  // namespace ndgpu
