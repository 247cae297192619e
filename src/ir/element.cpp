// One element as it lies in memory, to and from a host scalar.
#include "ir/element.hpp"

#include <cstring>

#include "ir/host_formulas.hpp"

namespace ndgpu {
namespace {

template <DType dtype>
ElementBits encode_as(const Scalar& value) {
  using T = host::Element<dtype>;
  T element;
  if constexpr (dtype == bool_) {
    element = value.as<bool>();
  } else if constexpr (is_half(dtype)) {
    element = host::convert<float64, dtype>(value.real());
  } else if constexpr (is_complex(dtype)) {
    using Part = host::Element<part_of(dtype)>;
    element = {static_cast<Part>(value.real()), static_cast<Part>(value.imag())};
  } else {
    element = value.as<T>();
  }
  ElementBits bits{};
  std::memcpy(bits.data(), &element, sizeof element);
  return bits;
}

template <DType dtype>
Scalar decode_as(const void* bytes) {
  host::Element<dtype> element;
  std::memcpy(&element, bytes, sizeof element);
  if constexpr (dtype == bool_) {
    return element != 0;
  } else if constexpr (is_half(dtype)) {
    return host::convert<dtype, float32>(element);
  } else if constexpr (is_complex(dtype)) {
    return std::complex<double>(element.re, element.im);
  } else {
    return element;
  }
}

}  // namespace

ElementBits encode(const Scalar& value, DType dtype) {
#define NDGPU_ROW(name, constant, kind, bytes) encode_as<name>,
  static constexpr ElementBits (*encoders[])(const Scalar&) = {NDGPU_DTYPES(NDGPU_ROW)};
#undef NDGPU_ROW
  return encoders[static_cast<int>(dtype)](value);
}

Scalar decode(const void* element, DType dtype) {
#define NDGPU_ROW(name, constant, kind, bytes) decode_as<name>,
  static constexpr Scalar (*decoders[])(const void*) = {NDGPU_DTYPES(NDGPU_ROW)};
#undef NDGPU_ROW
  return decoders[static_cast<int>(dtype)](element).typed(dtype);
}

}  // namespace ndgpu
