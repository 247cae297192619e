// Calls the C interface from the benchmarks, which are C++.
#pragma once

#include <memory>
#include <stdexcept>

#include "ndgpu/ndgpu.h"

inline void check(ndgpu_status status) {
  if (status != NDGPU_OK) throw std::runtime_error(ndgpu_last_error());
}

struct Release {
  void operator()(ndgpu_array* array) const { ndgpu_release(array); }
};
using Handle = std::unique_ptr<ndgpu_array, Release>;

template <class... Arguments>
Handle call(auto function, Arguments... arguments) {
  ndgpu_array* result = nullptr;
  check(function(arguments..., &result));
  return Handle(result);
}

inline Handle launched(Handle array) {
  ndgpu_array* const arrays[] = {array.get()};
  check(ndgpu_eval(arrays, 1));
  return array;
}
