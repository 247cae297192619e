// Looks at arrays' elements as bytes on the host.
#pragma once

#include "core/numbers.hpp"
#include "ir/element.hpp"

namespace ndgpu {

/// Elements under a layout, in a copy of their storage.
struct HostView {
  std::string_view bytes;
  DType dtype = bool_;
  Layout layout{};

  static HostView whole(std::string_view bytes, DType dtype);
  /// By its number in C order.
  int64_t offset_of(int64_t element) const;
  Scalar at(int64_t element) const {
    return decode(&bytes[offset_of(element) * itemsize(dtype)], dtype);
  }
  bool is_poison(int64_t element) const;
  /// Such as "[2, 0]".
  std::string place_of(int64_t element) const;
  /// Of its finite elements, or their parts.
  double largest() const;
};

enum class Finiteness : std::uint8_t { finite, infinite, nan };
Finiteness finiteness_of(const Scalar& value);
/// The worst of its elements, poison aside.
Finiteness finiteness_of(const HostView& view);

/// The first element at which two views differ by more than rounding could: in their own size, or
/// in `scale`. With nothing for that, they must be equal. NaNs are.
std::optional<int64_t> first_difference(const HostView& a, const HostView& b,
                                        std::optional<double> scale);

}  // namespace ndgpu
