// The C interface to devices, handles and text.
#include <bit>

#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

ndgpu_status ndgpu_devices(const char** names, int capacity, int* count) {
  return guard(__func__, [&] {
    const std::vector<nd::Device> found = nd::devices();
    required(count) = static_cast<int>(found.size());
    for (int i = 0; i < std::min(capacity, *count); ++i)
      (&required(names))[i] = found[i].name().c_str();
  });
}

ndgpu_status ndgpu_default_device(const char** name) {
  NDGPU_GUARD(required(name) = nd::default_device().name().c_str());
}
ndgpu_status ndgpu_set_default_device(const char* device) {
  NDGPU_GUARD(nd::set_default_device(to_device(device)));
}

ndgpu_status ndgpu_eval(ndgpu_array* const* arrays, int count) {
  return guard(__func__, [&] {
    thread_local std::vector<const nd::Array*> list;
    list.clear();
    for (const ndgpu_array* handle : to_span(arrays, count)) list.push_back(&to_array(handle));
    nd::eval(list);
  });
}

ndgpu_status ndgpu_synchronize() { NDGPU_GUARD(nd::synchronize()); }
ndgpu_status ndgpu_set_fusion(bool enabled) { NDGPU_GUARD(nd::set_fusion(enabled)); }
void ndgpu_set_interpreting(const bool* always) {
  nd::set_interpreting(always != nullptr ? std::optional(*always) : std::nullopt);
}
ndgpu_status ndgpu_stats(const char* device, ndgpu_counters* counters) {
  NDGPU_GUARD(required(counters) = std::bit_cast<ndgpu_counters>(nd::stats(to_device(device))));
}
void ndgpu_reset_peak_bytes() { nd::reset_peak_bytes(); }

void ndgpu_release(ndgpu_array* array) { delete array; }
ndgpu_dtype ndgpu_dtype_of(const ndgpu_array* array) {
  return static_cast<ndgpu_dtype>(static_cast<int>(array->array.dtype()) + 1);
}
int ndgpu_ndim(const ndgpu_array* array) { return array->array.ndim(); }
int64_t ndgpu_size(const ndgpu_array* array) { return array->array.size(); }
int64_t ndgpu_nbytes(const ndgpu_array* array) { return array->array.nbytes(); }
const int64_t* ndgpu_shape(const ndgpu_array* array) { return array->array.shape().begin(); }
const int64_t* ndgpu_strides(const ndgpu_array* array) {
  return array->array.layout().strides.begin();
}
const char* ndgpu_device_of(const ndgpu_array* array) {
  return array->array.device().name().c_str();
}

ndgpu_status ndgpu_array_str(const ndgpu_array* x, const char** text) {
  NDGPU_GUARD(required(text) = keep(nd::array_str(to_array(x))));
}
ndgpu_status ndgpu_array_repr(const ndgpu_array* x, const char** text) {
  NDGPU_GUARD(required(text) = keep(nd::array_repr(to_array(x))));
}
ndgpu_status ndgpu_doctor(const char** text) { NDGPU_GUARD(required(text) = keep(nd::doctor())); }
