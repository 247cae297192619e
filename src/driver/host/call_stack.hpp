// Which line of a C or C++ program called the library.
#pragma once

#include <array>
#include <string>

namespace ndgpu {

/// The nearest return addresses outside the library. A few may be in its inline functions.
using Callers = std::array<void*, 6>;
Callers find_callers();
/// "file:line" if binutils' addr2line can tell, or else the program and an offset in it.
std::string line_of(const Callers& callers);

}  // namespace ndgpu
