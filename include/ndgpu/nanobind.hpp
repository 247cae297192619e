// Lets a nanobind module's functions take and return `ndgpu::Array`. Nothing is copied or launched.
#pragma once

#include <nanobind/nanobind.h>

#include "ndgpu/ndgpu.hpp"
#include "ndgpu/python.h"

template <>
struct nanobind::detail::type_caster<ndgpu::Array> {
  using Value = ndgpu::Array;
  static constexpr auto Name = const_name("ndgpu.Array");
  template <class T>
  using Cast = movable_cast_t<T>;
  template <class T>
  static constexpr bool can_cast() {
    return true;
  }

  // A C handle is an `Array` under another name.
  bool from_python(handle object, auto /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const ndgpu_array* array = ndgpu_from_python(object.ptr());
    if (array == nullptr) PyErr_Clear();
    if (array != nullptr) value.emplace(*reinterpret_cast<const Value*>(array));
    return array != nullptr;
  }
  static handle from_cpp(const Value& array, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return ndgpu_to_python(reinterpret_cast<const ndgpu_array*>(&array));
  }

  explicit operator Value*() { return &*value; }
  explicit operator Value&() { return *value; }
  explicit operator Value&&() { return std::move(*value); }

  std::optional<Value> value;
};

template <>
struct nanobind::detail::type_caster<ndgpu::IndexedArray> : type_caster<ndgpu::Array> {};
