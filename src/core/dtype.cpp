// Dtype names, and NumPy's promotion rules.
#include "core/dtype.hpp"

#include <ostream>

namespace ndgpu {

std::string_view name_of(DType dtype) {
  static constexpr std::string_view names[] = {
#define NDGPU_ROW(name, constant, kind, bytes) #name,
      NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
  };
  return dtype == bool_ ? "bool" : names[static_cast<int>(dtype)];
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name_of(dtype); }

DType smallest_inexact(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return itemsize(dtype) == 1 ? float16 : itemsize(dtype) == 2 ? float32 : float64;
}

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == bool_) return b;
  if (is_complex(b))
    return promote_types(part_of(a), part_of(b)) == float64 ? complex128 : complex64;
  if (kind_of(a) == kind_of(b)) {
    if (itemsize(a) == itemsize(b)) return float32;  // Neither 16-bit float holds the other.
    return itemsize(a) > itemsize(b) ? a : b;
  }
  if (kind_of(b) == Kind::real) return itemsize(a) == 1 ? b : promote_types(smallest_inexact(a), b);
  if (itemsize(b) > itemsize(a)) return b;
  return a == uint8 ? int16 : a == uint16 ? int32 : a == uint32 ? int64 : float64;
}

}  // namespace ndgpu
