// Stands for scatter.h in a user's kernel, so that a call which the device cannot run is a compile
// error that names the cause.
T SCATTER(SPACE T* target, T value)
    __attribute__((unavailable("this device has no 64-bit atomics; use a 32-bit type")));
