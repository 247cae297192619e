// Checks, profiles and occupancy, through the C++ and C interfaces.
#include "each_device.hpp"
#include "ndgpu/ndgpu.h"

namespace {

namespace nd = ndgpu;

class Inspection : public EachDevice {};

std::string line(int number) { return "inspection_test.cpp:" + std::to_string(number); }

TEST_P(Inspection, ReportsNameTheLineOfACppProgram) {
  const nd::Array x = nd::asarray({1.F, 0.F});
  nd::Profile profile;
  nd::set_checking(nd::CheckOptions{});
  const nd::Array y = 3 / x;
  const int recorded = __LINE__ - 1;
  EXPECT_THROW(nd::eval(y), nd::Error);
  nd::set_checking({});
  const std::vector<std::string> findings = nd::take_findings();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_TRUE(findings[0].ends_with(line(recorded))) << findings[0];
  EXPECT_NE(profile.table().find("divide  "), std::string::npos) << profile.table();
  EXPECT_NE(profile.table().find(line(recorded)), std::string::npos) << profile.table();
  EXPECT_GT(nd::timeit([&] { return nd::Arrays{x + 1}; }), 0);
}

TEST_P(Inspection, TheToolsWorkFromC) {
  const int64_t shape = 4;
  ndgpu_array* x = nullptr;
  ndgpu_array* y = nullptr;
  ndgpu_profile* profile = nullptr;
  const char* text = nullptr;
  int count = 0;
  const ndgpu_check_options options{};
  OK(ndgpu_zeros(&shape, 1, NDGPU_FLOAT32, nullptr, &x));
  OK(ndgpu_profile_start(&profile));
  OK(ndgpu_set_checking(&options));
  OK(ndgpu_log(ndgpu_of(x), &y));
  OK(ndgpu_explain(y, false, &text));
  EXPECT_NE(std::string(text).find("1. log\n   from "), std::string::npos) << text;
  EXPECT_EQ(ndgpu_eval(&y, 1), NDGPU_ERROR_CHECK);
  OK(ndgpu_set_checking(nullptr));
  OK(ndgpu_take_findings(&text, &count));
  EXPECT_EQ(count, 1);
  EXPECT_TRUE(std::string(text).starts_with("log makes an infinity"));
  const ndgpu_profile_row* rows = nullptr;
  OK(ndgpu_profile_rows(profile, &rows, &count));
  EXPECT_EQ(std::ranges::count_if(
                std::span(rows, count),
                [](const auto& it) { return std::string_view(it.name).ends_with("log"); }),
            1);
  EXPECT_EQ(ndgpu_profile_save_trace(profile, "/no/such/folder/trace.json"), NDGPU_ERROR_FILE);
  EXPECT_EQ(ndgpu_replay("/no/such/folder", nullptr, nullptr, 0, &count), NDGPU_ERROR_FILE);
  ndgpu_profile_release(profile);
  for (ndgpu_array* it : {x, y}) ndgpu_release(it);

  ndgpu_occupancy_figures figures{};
  OK(ndgpu_occupancy(90, 256, 40, 8192, &figures));
  EXPECT_EQ(figures.active_blocks, 6);
  EXPECT_STREQ(figures.limit, "registers");
  EXPECT_STREQ(figures.problem, "");
}

INSTANTIATE_TEST_SUITE_P(Devices, Inspection, EachDevice::names());

}  // namespace
