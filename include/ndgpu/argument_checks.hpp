// Deleted overloads, which reject the calls that an implicit conversion would misread: a double or
// a bool as an axis, a number or a string as a flag, 0 as a string, and `{2}` as the integer 2.
#pragma once

#include "ndgpu/functions.hpp"

namespace ndgpu {
namespace detail {

template <class T>
struct OptionalValue {
  using Type = T;
};
template <class T>
struct OptionalValue<std::optional<T>> {
  using Type = T;
};
/// The decayed type of an argument, or of the value in an optional one.
template <class T>
using ValueType = typename OptionalValue<std::decay_t<T>>::Type;

/// What a braced argument is taken for where an integer is required.
using BracedList = std::initializer_list<std::int64_t>;

template <class T>
concept MisreadAsReal = std::same_as<ValueType<T>, bool>;
template <class T>
concept MisreadAsInteger =
    MisreadAsReal<T> || std::floating_point<ValueType<T>> || std::same_as<T, BracedList>;
template <class T>
concept MisreadAsBool = std::is_scalar_v<ValueType<T>> && !std::same_as<ValueType<T>, bool>;
template <class T>
concept MisreadAsText = std::integral<ValueType<T>> || std::is_null_pointer_v<ValueType<T>>;

}  // namespace detail

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// For each kind of parameter that has a check, `|| check`.
#define NDGPU_CHECK_Int(T) || detail::MisreadAsInteger<T>
#define NDGPU_CHECK_MaybeInt(T) || detail::MisreadAsInteger<T>
#define NDGPU_CHECK_Real(T) || detail::MisreadAsReal<T>
#define NDGPU_CHECK_Bool(T) || detail::MisreadAsBool<T>
#define NDGPU_CHECK_Text(T) || detail::MisreadAsText<T>
#define NDGPU_CHECK_Array(T)
#define NDGPU_CHECK_Indices(T)
#define NDGPU_CHECK_MaybeArray(T)
#define NDGPU_CHECK_MaybeHostArray(T)
#define NDGPU_CHECK_Arrays(T)
#define NDGPU_CHECK_Value(T)
#define NDGPU_CHECK_MaybeValue(T)
#define NDGPU_CHECK_Dims(T)
#define NDGPU_CHECK_Axes(T)
#define NDGPU_CHECK_DType(T)
#define NDGPU_CHECK_Device(T)
#define NDGPU_CHECK_Generator(T)
#define NDGPU_CHECK(kind, name, ...) NDGPU_CHECK_##kind(name##_type)

// Every parameter is deduced. The default type serves for an argument that is braced or omitted.
#define NDGPU_REQUIRED_TYPE(kind, name) class name##_type = std::conditional_t< \
  std::same_as<NDGPU_CPP_##kind, std::int64_t>, detail::BracedList, NDGPU_CPP_##kind>
#define NDGPU_OPTIONAL_TYPE(kind, name, value) class name##_type = NDGPU_CPP_##kind
#define NDGPU_TEMPLATE_PARAMETER(...) \
  NDGPU_FOURTH(__VA_ARGS__, NDGPU_OPTIONAL_TYPE, NDGPU_REQUIRED_TYPE, ~)(__VA_ARGS__)
#define NDGPU_REQUIRED(kind, name) name##_type&& name
#define NDGPU_OPTIONAL(kind, name, value) name##_type&& name = value
#define NDGPU_NONE {}

// A function without checks gets no overload, so it can still be passed by name.
#define NDGPU_CONCATENATE(...) NDGPU_CONCATENATE_8(__VA_ARGS__, , , , , , , , )
#define NDGPU_CONCATENATE_8(a, b, c, d, e, f, g, h, ...) a b c d e f g h
#define NDGPU_UNPACK(...) __VA_ARGS__
#define NDGPU_DELETE_IF(name, types, parameters, ...) __VA_OPT__( \
  template <NDGPU_UNPACK types> requires(false __VA_ARGS__) void name parameters = delete;)
#define NDGPU_FUNCTION(Result, name, ...)                                    \
  NDGPU_DELETE_IF(name, (NDGPU_EACH(NDGPU_TEMPLATE_PARAMETER, __VA_ARGS__)), \
                  (NDGPU_PARAMETERS(__VA_ARGS__)),                           \
                  NDGPU_CONCATENATE(NDGPU_EACH(NDGPU_CHECK, __VA_ARGS__)))

// The functions that functions.hpp declares itself.
NDGPU_FUNCTION(Array, linspace, (Value, start), (Value, stop), (Int, num, 50), (Bool, endpoint, true), (DType, dtype, {}), (Device, device, {}))
NDGPU_FUNCTION(Array, eye, (Int, rows), (MaybeInt, columns, {}), (Int, k, 0), (DType, dtype, {}), (Device, device, {}))
NDGPU_FUNCTION(Array, reshape, (Array, x), (Dims, shape), (Bool, copy, false))
NDGPU_FUNCTION(Array, swapaxes, (Array, x), (Int, first), (Int, second))
#include "ndgpu/catalog.h"
#undef NDGPU_NONE

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

}  // namespace ndgpu
