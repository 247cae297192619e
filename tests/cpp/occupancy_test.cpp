// The occupancy calculator against the toolkit's own.
#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include "ndgpu/inspect.hpp"

namespace {

/// What the driver reports of a card, which the toolkit's header takes as given.
struct Card {
  int capability, threads, registers, block_registers, shared_kib, block_shared_kib;
};
constexpr Card cards[] = {{30, 2048, 65536, 65536, 48, 48},    {32, 2048, 65536, 32768, 48, 48},
                          {35, 2048, 65536, 65536, 48, 48},    {37, 2048, 131072, 65536, 112, 48},
                          {50, 2048, 65536, 65536, 64, 48},    {52, 2048, 65536, 65536, 96, 48},
                          {53, 2048, 65536, 32768, 64, 48},    {60, 2048, 65536, 65536, 64, 48},
                          {61, 2048, 65536, 65536, 96, 48},    {62, 2048, 65536, 32768, 64, 48},
                          {70, 2048, 65536, 65536, 96, 96},    {72, 2048, 65536, 65536, 96, 96},
                          {75, 1024, 65536, 65536, 64, 64},    {80, 2048, 65536, 65536, 164, 163},
                          {86, 1536, 65536, 65536, 100, 99},   {87, 1536, 65536, 65536, 164, 163},
                          {88, 1536, 65536, 65536, 100, 99},   {89, 1536, 65536, 65536, 100, 99},
                          {90, 2048, 65536, 65536, 228, 227},  {100, 2048, 65536, 65536, 228, 227},
                          {101, 1536, 65536, 65536, 228, 227}, {103, 2048, 65536, 65536, 228, 227},
                          {110, 1536, 65536, 65536, 228, 227}, {120, 1536, 65536, 65536, 100, 99},
                          {121, 1536, 65536, 65536, 100, 99}};

TEST(Occupancy, AgreesWithTheToolkitOverASweep) {
  for (const Card& card : cards) {
    cudaOccDeviceProp device;
    device.computeMajor = card.capability / 10;
    device.computeMinor = card.capability % 10;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = card.threads;
    device.regsPerBlock = card.block_registers;
    device.regsPerMultiprocessor = card.registers;
    device.warpSize = 32;
    device.sharedMemPerBlock = 48 << 10;
    device.sharedMemPerMultiprocessor = card.shared_kib << 10;
    device.numSms = 1;
    device.sharedMemPerBlockOptin = card.block_shared_kib << 10;
    device.reservedSharedMemPerBlock = card.capability >= 80 ? 1024 : 0;
    const cudaOccDeviceState state;
    for (int turn = 0; turn < 3000; ++turn) {
      const int threads = 1 + turn * 37 % 1060;
      const int shared = turn % 3 == 0 ? 0 : turn * 7919 % (turn % 3 == 1 ? 20000 : 240000);
      cudaOccFuncAttributes kernel;
      kernel.maxThreadsPerBlock = 1024;
      kernel.numRegs = turn * 11 % (card.capability == 30 || turn % 2 == 0 ? 64 : 256);
      kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
      kernel.numBlockBarriers = 1;
      cudaOccResult theirs{};
      ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &device, &kernel, &state, threads,
                                                        shared),
                CUDA_OCC_SUCCESS);
      const ndgpu::Occupancy ours =
          ndgpu::occupancy(card.capability, threads, kernel.numRegs, shared);
      ASSERT_EQ(ours.active_blocks, theirs.activeBlocksPerMultiprocessor)
          << card.capability << ": " << threads << ", " << kernel.numRegs << ", " << shared;
      ASSERT_EQ(ours.problem.empty(), ours.active_blocks != 0);
    }
  }
}

}  // namespace
