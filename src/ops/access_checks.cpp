// The run-time checks behind the C++ headers' typed access to an array's elements.
#include "ops/compose.hpp"

namespace ndgpu {

void detail::check_pointee_dtype(std::string_view operation, DType pointee, DType dtype) {
  // C++ has no portable 16-bit float, and a complex number is two reals.
  const bool same_bits = is_integer(pointee) && (is_integer(dtype) || is_half(dtype)) &&
                         itemsize(pointee) == itemsize(dtype);
  if (pointee == dtype || pointee == part_of(dtype) || same_bits) return;
  fail(ErrorKind::type, operation, ": the pointer is to ", pointee, " and the array holds ", dtype,
       "; convert with astype, or pass a void pointer to copy the bytes");
}

void Array::throw_moved_from() {
  fail(ErrorKind::value, "array: the array was moved from; assign to it before using it again");
}

Scalar Array::get_storable_item(DType dtype) const {
  const Scalar value = item();
  ops::check_storable("item", value, dtype);
  return value;
}

}  // namespace ndgpu
