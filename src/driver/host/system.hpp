// What ndgpu asks of the operating system.
#pragma once

#include <string>

#include "core/numbers.hpp"

namespace ndgpu {

int usable_processors();
int64_t physical_memory_bytes();
/// Memory for `std::free`, aligned for any vector and in huge pages if large. Null if there is
/// none.
void* allocate_pages(int64_t bytes);
/// `pthread_atfork`. Any of the functions may be null.
void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
inline void call_in_forked_children(void (*function)()) {
  call_around_fork(nullptr, nullptr, function);
}
/// Empty unless it is this user's, and nobody else may write to it.
std::string read_own_file(const char* path);

}  // namespace ndgpu
