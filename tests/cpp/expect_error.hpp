// An assertion on the kind of an `ndgpu::Error`.
#pragma once

#include <gtest/gtest.h>

#include <optional>

#include "ndgpu/types.hpp"

/// The kind of the error that `body` throws, if any.
std::optional<ndgpu::ErrorKind> catch_error_kind(const auto& body) {
  try {
    body();
  } catch (const ndgpu::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

#define EXPECT_ERROR(kind, ...) \
  EXPECT_EQ(catch_error_kind([&] { static_cast<void>(__VA_ARGS__); }), ndgpu::ErrorKind::kind)
