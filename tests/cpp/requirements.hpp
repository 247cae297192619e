// How a test ends when software that scripts/prepare.sh installs is missing.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

inline bool is_offline_host() {
  const char* setting = std::getenv("NDGPU_TEST_OFFLINE");
  return setting != nullptr && std::string_view(setting) == "1";
}

/// Fails the test, or under NDGPU_TEST_OFFLINE=1 skips it.
#define REPORT_MISSING_SOFTWARE(message)                                     \
  do {                                                                       \
    if (is_offline_host()) GTEST_SKIP() << (message);                        \
    FAIL() << (message) << "; on an offline host, set NDGPU_TEST_OFFLINE=1"; \
  } while (false)
