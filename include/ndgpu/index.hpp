// What can stand between the brackets of `a[...]`.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "ndgpu/types.hpp"

namespace ndgpu {

class Array;

/// An integer, or nothing. It does not convert from floating point.
struct SliceBound : std::optional<std::int64_t> {
  SliceBound() = default;
  constexpr SliceBound(std::nullopt_t /*none*/) {}
  constexpr SliceBound(std::convertible_to<Integer> auto value)
      : optional(std::int64_t{Integer(value)}) {}
  template <detail::IntegerType T>
  constexpr SliceBound(std::optional<T> value) {
    if (value) emplace(Integer(*value));
  }
};

/// Python's `start:stop:step`; `Slice{}` is `:`, and `Slice{1}` is `1:`.
struct Slice {
  SliceBound start{}, stop{}, step{};
};
struct Ellipsis {};
struct NewAxis {};
inline constexpr Ellipsis ellipsis;
inline constexpr NewAxis newaxis;

/// A handle to an array of integers, or to a mask.
class NDGPU_API ArrayIndex {
  std::shared_ptr<const Array> owner_;

 public:
  ArrayIndex(const Array& indices);
  /// Valid for as long as this object or a copy of it.
  const Array* array;
};

/// One index. A `bool` is none, since NumPy reads it as a mask where C++ would read 0 or 1.
struct Index : std::variant<std::int64_t, Slice, Ellipsis, NewAxis, ArrayIndex> {
  Index() = default;
  Index(std::convertible_to<Integer> auto position) : variant(std::int64_t{Integer(position)}) {}
  Index(const Slice& slice) : variant(slice) {}
  Index(Ellipsis /*tag*/) : variant(ellipsis) {}
  Index(NewAxis /*tag*/) : variant(newaxis) {}
  Index(const Array& indices) : variant(ArrayIndex(indices)) {}
  Index(ArrayIndex indices) : variant(std::move(indices)) {}
};

namespace detail {

template <class T>
concept IndexType = std::convertible_to<const T&, Index>;

template <class T>
concept BasicIndexType = std::convertible_to<const T&, Integer> || std::same_as<T, Slice> ||
                         std::same_as<T, Ellipsis> || std::same_as<T, NewAxis>;

/// Whether the types alone show that these indices give a view.
template <class... Indices>
inline constexpr bool selects_view =
    (std::same_as<Indices, Slice> || ...) && (BasicIndexType<Indices> && ...);

}  // namespace detail
}  // namespace ndgpu
