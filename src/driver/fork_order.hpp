// The order of ndgpu's fork handlers among those of other libraries.
#pragma once

namespace ndgpu {

/// Registers the handlers of `set_fork_handlers` with the system. Call it again after loading a
/// library whose own handlers must run inside ndgpu's: the last registered runs first.
void register_fork_handlers();

}  // namespace ndgpu
