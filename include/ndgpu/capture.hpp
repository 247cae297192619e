// Functions of arrays that are recorded once, and then replayed.
#pragma once

#include <functional>
#include <memory>

#include "ndgpu/functions.hpp"

namespace ndgpu {

/// The recordings of one function: one for each layout, dtype and device of its arguments, up to
/// the last 32. A shared handle that any thread may use.
class NDGPU_API Recordings {
 public:
  struct Outcome {
    Arrays arrays;
    /// Whatever else the function returned, which each replay returns again.
    std::shared_ptr<const void> rest{};
    /// False if this call must not stand for later ones. The function may say so, and `call` does
    /// if an array that the function made outlives it other than as a result.
    bool is_replayable = true;
  };
  /// Takes a recording's `rest`, and says whether the state that the function read is unchanged.
  using Guard = std::function<bool(const void* rest)>;

  Recordings();
  /// Replays what `function` did with arguments like these and the same `variant`, if `guard`
  /// agrees, or else calls it, on copies that are written back, and records that.
  Outcome call(const Arrays& arguments, std::string_view variant,
               const std::function<Outcome(const Arrays&)>& function,
               const Guard& guard = {}) const;

 private:
  struct Cache;
  std::shared_ptr<Cache> cache_;
};

using ArrayFunction = std::function<Arrays(const Arrays&)>;

/// A function that does what `function` does to arrays, but seldom calls it. Arrays that it uses
/// from outside are used again as they then are, and its draws go on in their generators. It is
/// called again after a call in which it stored a new array, and once the last handle to an array
/// from outside is gone. A change to any other variable cannot be seen: pass that as an argument.
/// Reading an array on the host within it is an error.
inline ArrayFunction capture(ArrayFunction function) {
  return [function = std::move(function), recordings = Recordings()](const Arrays& arguments) {
    const auto call = [&](const Arrays& copies) { return Recordings::Outcome{function(copies)}; };
    return recordings.call(arguments, {}, call).arrays;
  };
}

}  // namespace ndgpu
