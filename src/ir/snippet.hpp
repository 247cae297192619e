// A scalar operation that a user wrote.
#pragma once

#include <string>
#include <vector>

#include "ndgpu/types.hpp"

namespace ndgpu {

struct Snippet {
  std::string name;
  /// Defines the function `SNIPPET(call)` in the portable dialect, and gives all else that it
  /// defines a name of that form too. That of a map returns a struct `SNIPPET(Results)`, whose
  /// members are `out0` and so on; that of a fold takes two values and returns one.
  std::string text;
  /// A map's. It takes and returns a 16-bit float as a float32.
  std::vector<DType> inputs{};
  /// Whether a fold must take its terms in order.
  bool ordered = false;
};

}  // namespace ndgpu
