// For a language binding whose interpreter handles signals, iteration and forks itself.
#pragma once

#include "ndgpu/api.h"

namespace ndgpu {

/// Each callback may be null, and is called with none of the library's locks held.
struct InterpreterHooks {
  /// Called between kernels, about every 50 ms of a long flush. An exception from it leaves the
  /// call that flushed; the remaining kernels run when the device is next used.
  void (*check_interrupt)() = nullptr;
  /// Whether the interpreter could take an index error, raised now, for the end of an iteration.
  /// If so, a wait leaves the error of an unrelated earlier operation to a later wait.
  bool (*may_swallow_index_error)() = nullptr;
};

/// Call it once, before any other thread uses the library.
NDGPU_API void set_interpreter_hooks(const InterpreterHooks& hooks);

/// Call it before `fork` if other threads may be using the library. It loads OpenBLAS, which a
/// child cannot use if another thread is loading it at the moment of the fork.
NDGPU_API void prepare_for_fork();

}  // namespace ndgpu
