// A fixture that runs a test once on each device present, as the default device.
#pragma once

#include <gtest/gtest.h>

#include "ndgpu/ndgpu.hpp"
#include "requirements.hpp"

/// For a call of the C interface.
#define OK(call) ASSERT_EQ(call, NDGPU_OK) << ndgpu_last_error()

class EachDevice : public testing::TestWithParam<std::string> {
 public:
  static auto names() {
    std::vector<std::string> list;
    for (const ndgpu::Device device : ndgpu::devices()) list.push_back(device.name());
    return testing::ValuesIn(list);
  }

 private:
  ndgpu::DeviceScope scope_{ndgpu::Device(GetParam())};
};
