// For the wheel: what GCC calls when an exception reaches `noexcept`, which an older libstdc++
// lacks. GCC's own object file for it needs names that the shared library hides.
#include <cxxabi.h>

#include <exception>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): GCC names it.
extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}
