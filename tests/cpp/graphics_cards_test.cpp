// The advice on drivers, for a made-up list of PCI devices.
#include "driver/host/graphics_cards.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "driver/cuda/nvrtc.hpp"

namespace {

TEST(GraphicsCards, ThoseWithoutADriverGetItsPackage) {
  const auto bus = std::filesystem::path(testing::TempDir()) / ("bus" + std::to_string(getpid()));
  const auto add = [&](const char* place, const char* vendor, const char* kind) {
    std::filesystem::create_directories(bus / place);
    std::ofstream(bus / place / "vendor") << vendor << '\n';
    std::ofstream(bus / place / "class") << kind << '\n';
  };
  add("bridge", "0x8086", "0x060000");
  add("card", "0x1002", "0x030000");
  EXPECT_EQ(ndgpu::missing_gpu_drivers({}, bus).size(), 1U);
  add("built in", "0x8086", "0x038000");
  const auto lines = ndgpu::missing_gpu_drivers(std::array{0x1002U}, bus);
  std::filesystem::remove_all(bus);
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_TRUE(lines[0].ends_with("intel-opencl-icd"));
}

TEST(GraphicsCards, TheAdvisedExtraSuitsTheCardAndItsDriver) {
  using ndgpu::cuda::explain_missing_nvrtc;
  EXPECT_TRUE(explain_missing_nvrtc(30, 11).contains("too old"));
  EXPECT_TRUE(explain_missing_nvrtc(35, 11).contains("[cuda11]"));
  EXPECT_TRUE(explain_missing_nvrtc(80, 11).contains("[cuda11]"));
  EXPECT_TRUE(explain_missing_nvrtc(70, 13).contains("[cuda12]"));
  EXPECT_TRUE(explain_missing_nvrtc(90, 13).contains("[cuda13]"));
}

}  // namespace
