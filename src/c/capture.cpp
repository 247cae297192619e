// The C interface to captured functions.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_captured {
  nd::ArrayFunction function;
};

ndgpu_status ndgpu_capture(ndgpu_function function, void* context, int result_count,
                           ndgpu_captured** result) {
  return produce(__func__, result, [&] {
    check_function(function, result_count);
    return nd::capture(
        [=](const nd::Arrays& arrays) { return call(function, context, result_count, arrays); });
  });
}

ndgpu_status ndgpu_captured_call(const ndgpu_captured* captured, ndgpu_array* const* arguments,
                                 int count, ndgpu_array** results) {
  return guard(__func__, [&] {
    const nd::Arrays arrays = required(captured).function(to_arrays(arguments, count));
    int stored = 0;
    hand_over(arrays, results, static_cast<int>(arrays.size()), stored);
  });
}

void ndgpu_captured_release(ndgpu_captured* captured) { delete captured; }
