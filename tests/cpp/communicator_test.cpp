// Collectives through the C++ and C interfaces, in a group of one rank.
#include "each_device.hpp"
#include "ndgpu/ndgpu.h"

namespace {

namespace nd = ndgpu;
using Collectives = EachDevice;

TEST_P(Collectives, WorkFromCppOnCudaAndNameTheCureElsewhere) {
  if (!GetParam().starts_with("cuda")) {
    const std::string id(NDGPU_COMMUNICATOR_ID_BYTES, 0);
    ndgpu_communicator* group = nullptr;
    EXPECT_EQ(ndgpu_communicator_create(id.data(), 0, 1, nullptr, &group), NDGPU_ERROR_DEVICE);
    EXPECT_TRUE(std::string(ndgpu_last_error()).ends_with("use MPI"));
    return;
  }
  const nd::Communicator group(nd::Communicator::make_id(), 0, 1);
  const nd::Array x = nd::asarray({1.F, 2.F}) * 2;
  EXPECT_EQ((group.all_reduce(x, nd::Combine::max) + 1).to_vector<float>(),
            (std::vector{3.F, 5.F}));
}

TEST_P(Collectives, WorkFromC) {
  if (!GetParam().starts_with("cuda")) GTEST_SKIP() << "hardware: needs CUDA";
  char id[NDGPU_COMMUNICATOR_ID_BYTES];
  ndgpu_communicator* group = nullptr;
  const int64_t shape = 3;
  std::array<ndgpu_array*, 7> it{};
  OK(ndgpu_communicator_id(id));
  OK(ndgpu_communicator_create(id, 0, 1, nullptr, &group));
  OK(ndgpu_ones(&shape, 1, NDGPU_INT32, nullptr, it.data()));
  OK(ndgpu_all_reduce(group, it[0], NDGPU_COMBINE_SUM, &it[1]));
  OK(ndgpu_reduce(group, it[1], 0, NDGPU_COMBINE_PROD, &it[2]));
  OK(ndgpu_reduce_scatter(group, it[2], NDGPU_COMBINE_MIN, &it[3]));
  OK(ndgpu_broadcast(group, it[3], 0, &it[4]));
  OK(ndgpu_all_gather(group, it[4], &it[5]));
  OK(ndgpu_send_receive(group, it[5], 0, 0, &it[6]));
  EXPECT_EQ(ndgpu_send(group, it[0], 1), NDGPU_ERROR_VALUE);
  EXPECT_EQ(ndgpu_receive(group, it[0], 0), NDGPU_ERROR_VALUE);
  std::array<int32_t, 3> values{};
  OK(ndgpu_copy_to_host(it[6], values.data(), sizeof values));
  EXPECT_EQ(values, (std::array{1, 1, 1}));
  for (ndgpu_array* array : it) ndgpu_release(array);
  ndgpu_communicator_release(group);
}

INSTANTIATE_TEST_SUITE_P(Devices, Collectives, EachDevice::names());

}  // namespace
