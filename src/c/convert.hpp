// Between the C interface's types and the C++ ones, errors included.
#pragma once

#include <stdexcept>
#include <string_view>

#include "core/error.hpp"
#include "ndgpu/ndgpu.h"
#include "ndgpu/ndgpu.hpp"

struct ndgpu_array {
  ndgpu::Array array;
};

namespace ndgpu::c {

/// A fault in the arguments themselves, whose message lacks the function's name.
struct BadArgument : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

/// Keeps the message of the exception being handled, and returns its status.
ndgpu_status report_failure(const char* function) noexcept;

template <class Body>
ndgpu_status guard(const char* function, const Body& body) noexcept {
  try {
    body();
    return NDGPU_OK;
  } catch (...) {
    return report_failure(function);
  }
}

template <class T>
T& required(T* pointer) {
  if (pointer == nullptr) throw BadArgument{"an argument that is needed is NULL"};
  return *pointer;
}

/// Stores a handle to what `make` returns.
template <class Handle, class Make>
ndgpu_status produce(const char* function, Handle** result, const Make& make) noexcept {
  Handle* made = nullptr;
  const ndgpu_status status = guard(function, [&] {
    required(result);
    made = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new)
  });
  if (result != nullptr) *result = made;
  return status;
}

template <class T>
std::span<const T> to_span(const T* items, int count) {
  if (count < 0) throw BadArgument{"a count is negative"};
  return {count == 0 ? nullptr : &required(items), static_cast<std::size_t>(count)};
}

inline const Array& to_array(const ndgpu_array* handle) { return required(handle).array; }
inline Dims to_dims(const std::int64_t* values, int count) { return Dims(to_span(values, count)); }
inline Axes to_axes(const std::int64_t* axes, int count) {
  return axes == nullptr && count == 0 ? Axes() : to_dims(axes, count);
}
inline MaybeDevice to_device(const char* name) {
  return name == nullptr ? MaybeDevice() : Device(name);
}
Arrays to_arrays(ndgpu_array* const* handles, int count);
/// Stores a handle to each array, and how many there are.
void hand_over(const Arrays& arrays, ndgpu_array** results, int capacity, int& count);
inline void check_function(ndgpu_function function, int result_count) {
  if (function == nullptr || result_count < 0)
    throw BadArgument{"a function and a count are needed"};
}
/// Calls one of the caller's functions, and throws if that fails.
Arrays call(ndgpu_function function, void* context, int result_count, const Arrays& arrays);
/// The text, until this thread keeps another.
const char* keep(std::string text);
/// It draws from the caller's own struct.
Generator to_generator(ndgpu_generator* state);
/// The member of a C++ enumeration, up to `last`, that a C one stands for.
template <class Enumeration>
Enumeration to_member(int number, Enumeration last) {
  if (number < 0 || number > static_cast<int>(last))
    throw BadArgument{"a constant is not of its enumeration"};
  return static_cast<Enumeration>(number);
}
MaybeDType to_maybe_dtype(ndgpu_dtype dtype);
DType to_dtype(ndgpu_dtype dtype);
Scalar to_scalar(const ndgpu_operand& operand);
inline Operand to_operand(const ndgpu_operand& operand) {
  return operand.kind == NDGPU_OPERAND_ARRAY ? Operand(to_array(operand.array))
                                             : to_scalar(operand);
}

inline MaybeOperand to_maybe_operand(const ndgpu_operand& operand) {
  return operand.kind == NDGPU_OPERAND_NONE ? std::nullopt : std::optional(to_operand(operand));
}

}  // namespace ndgpu::c

/// The bodies of functions that return a new array in `result`, and of those that do not.
#define NDGPU_PRODUCE(...) return ndgpu::c::produce(__func__, result, [&] { return __VA_ARGS__; })
#define NDGPU_GUARD(...) return ndgpu::c::guard(__func__, [&] { __VA_ARGS__; })
