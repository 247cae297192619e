// The entry points of the CUDA driver, NVRTC, nvJitLink and NVTX that ndgpu uses, declared from
// their reference manuals so that building needs no toolkit. Enumerations are ints, and handles are
// pointers.
#pragma once

#include <cstddef>

#include "driver/shared_library.hpp"

namespace ndgpu::cuda {

using DevicePointer = unsigned long long;

struct LaunchAttribute {
  int id = 0;
  alignas(8) int value = 0;
  char rest_of_value[60]{};
};

struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct KernelNode {
  void* function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void** arguments;
  void** extra;
};

struct Location {
  int type;
  int id;
};

struct IpcHandle {
  char bytes[64];
};

// clang-format off
#define NDGPU_CUDA_FUNCTIONS(X)                                                                   \
  X(int, cuInit, (unsigned))                                                                      \
  X(int, cuDriverGetVersion, (int*))                                                              \
  X(int, cuGetErrorString, (int, const char**))                                                   \
  X(int, cuDeviceGetCount, (int*))                                                                \
  X(int, cuDeviceGet, (int*, int))                                                                \
  X(int, cuDeviceGetName, (char*, int, int))                                                      \
  X(int, cuDeviceGetAttribute, (int*, int, int))                                                  \
  X(int, cuDeviceTotalMem_v2, (std::size_t*, int))                                                \
  X(int, cuDevicePrimaryCtxRetain, (void**, int))                                                 \
  X(int, cuCtxGetCurrent, (void**))                                                               \
  X(int, cuCtxSetCurrent, (void*))                                                                \
  X(int, cuStreamCreateWithPriority, (void**, unsigned, int))                                     \
  X(int, cuStreamDestroy_v2, (void*))                                                             \
  X(int, cuStreamGetCtx, (void*, void**))                                                         \
  X(int, cuStreamSynchronize, (void*))                                                            \
  X(int, cuCtxSynchronize, ())                                                                    \
  X(int, cuStreamWaitEvent, (void*, void*, unsigned))                                             \
  X(int, cuEventCreate, (void**, unsigned))                                                       \
  X(int, cuEventRecord, (void*, void*))                                                           \
  X(int, cuEventQuery, (void*))                                                                   \
  X(int, cuEventSynchronize, (void*))                                                             \
  X(int, cuEventElapsedTime, (float*, void*, void*))                                              \
  X(int, cuEventDestroy_v2, (void*))                                                              \
  X(int, cuMemGetInfo_v2, (std::size_t*, std::size_t*))                                           \
  X(int, cuMemAllocManaged, (DevicePointer*, std::size_t, unsigned))                              \
  X(int, cuMemGetAddressRange_v2, (DevicePointer*, std::size_t*, DevicePointer))                  \
  X(int, cuIpcGetMemHandle, (IpcHandle*, DevicePointer))                                          \
  X(int, cuIpcOpenMemHandle_v2, (DevicePointer*, IpcHandle, unsigned))                            \
  X(int, cuIpcCloseMemHandle, (DevicePointer))                                                    \
  X(int, cuMemFreeHost, (void*))                                                                  \
  X(int, cuMemAlloc_v2, (DevicePointer*, std::size_t))                                            \
  X(int, cuMemFree_v2, (DevicePointer))                                                           \
  X(int, cuPointerGetAttribute, (void*, int, DevicePointer))                                      \
  X(int, cuMemHostAlloc, (void**, std::size_t, unsigned))                                         \
  X(int, cuMemcpyHtoDAsync_v2, (DevicePointer, const void*, std::size_t, void*))                  \
  X(int, cuMemcpyDtoHAsync_v2, (void*, DevicePointer, std::size_t, void*))                        \
  X(int, cuModuleUnload, (void*))                                                                 \
  X(int, cuModuleGetFunction, (void**, void*, const char*))                                       \
  X(int, cuFuncGetAttribute, (int*, int, void*))                                                  \
  X(int, cuFuncSetAttribute, (void*, int, int))                                                   \
  X(int, cuModuleLoadDataEx, (void**, const void*, unsigned, int*, void**))                       \
  X(int, cuGraphCreate, (void**, unsigned))                                                       \
  X(int, cuGraphAddKernelNode, (void**, void*, void* const*, std::size_t, const KernelNode*))     \
  X(int, cuGraphInstantiateWithFlags, (void**, void*, unsigned long long))                        \
  X(int, cuGraphLaunch, (void*, void*))                                                           \
  X(int, cuGraphDestroy, (void*))                                                                 \
  X(int, cuGraphExecDestroy, (void*))                                                             \
  X(int, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int*, void*, int, std::size_t))            \
  X(int, cuLaunchKernel, (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
                          unsigned, void*, void**, void**))

/// Those that only drivers for sm_90 and later are sure to have.
#define NDGPU_HOPPER_FUNCTIONS(X) X(int, cuLaunchKernelEx, (const LaunchConfig*, void*, void**, void**))

/// Those of CUDA 12.2 and later.
#define NDGPU_HINT_FUNCTIONS(X)                                                                   \
  X(int, cuMemPrefetchAsync_v2, (DevicePointer, std::size_t, Location, unsigned, void*))          \
  X(int, cuMemAdvise_v2, (DevicePointer, std::size_t, int, Location))

#define NDGPU_CUDA_CONSTANTS(X)                                                    \
  X(uncorrectable_memory, CUDA_ERROR_ECC_UNCORRECTABLE, 214)                       \
  X(illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                              \
  X(timed_out, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                     \
  X(failed_assertion, CUDA_ERROR_ASSERT, 710)                                      \
  X(stack_error, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                             \
  X(illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                      \
  X(misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS, 716)                        \
  X(wrong_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                    \
  X(wrong_program_counter, CUDA_ERROR_INVALID_PC, 718)                             \
  X(launch_failed, CUDA_ERROR_LAUNCH_FAILED, 719)                                  \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                    \
  X(not_started, CUDA_ERROR_NOT_INITIALIZED, 3) \
  X(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                 \
  X(threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
  X(capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)            \
  X(capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)            \
  X(threads_per_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                 \
  X(early_start, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)         \
  X(memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                              \
  X(is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                \
  X(device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                        \
  X(device_memory, CU_MEMORYTYPE_DEVICE, 2)                                        \
  X(not_ready, CUDA_ERROR_NOT_READY, 600)                                          \
  X(most_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)  \
  X(pages_on_demand, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)            \
  X(static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                   \
  X(local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                            \
  X(register_count, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                 \
  X(dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)      \
  X(error_log, CU_JIT_ERROR_LOG_BUFFER, 5)                                         \
  X(error_log_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                        \
  X(for_any_stream, CU_MEM_ATTACH_GLOBAL, 1)                                       \
  X(at_device, CU_MEM_LOCATION_TYPE_DEVICE, 1)                                     \
  X(at_host, CU_MEM_LOCATION_TYPE_HOST, 2)                                         \
  X(set_read_mostly, CU_MEM_ADVISE_SET_READ_MOSTLY, 1)                             \
  X(unset_read_mostly, CU_MEM_ADVISE_UNSET_READ_MOSTLY, 2)                         \
  X(set_home, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 3)                             \
  X(unset_home, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 4)                         \
  X(with_peers, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)                             \
  X(untimed, CU_EVENT_DISABLE_TIMING, 2)

#define NDGPU_NVRTC_FUNCTIONS(X)                                                                  \
  X(int, nvrtcVersion, (int*, int*))                                                              \
  X(int, nvrtcGetNumSupportedArchs, (int*))                                                       \
  X(int, nvrtcGetSupportedArchs, (int*))                                                          \
  X(const char*, nvrtcGetErrorString, (int))                                                      \
  X(int, nvrtcCreateProgram, (void**, const char*, const char*, int, const char* const*,          \
                              const char* const*))                                                \
  X(int, nvrtcDestroyProgram, (void**))                                                           \
  X(int, nvrtcCompileProgram, (void*, int, const char* const*))                                   \
  X(int, nvrtcGetProgramLogSize, (void*, std::size_t*))                                           \
  X(int, nvrtcGetProgramLog, (void*, char*))                                                      \
  X(int, nvrtcAddNameExpression, (void*, const char*))                                            \
  X(int, nvrtcGetLoweredName, (void*, const char*, const char**))                                 \
  X(int, nvrtcGetPTXSize, (void*, std::size_t*))                                                  \
  X(int, nvrtcGetPTX, (void*, char*))                                                             \
  X(int, nvrtcGetCUBINSize, (void*, std::size_t*))                                                \
  X(int, nvrtcGetCUBIN, (void*, char*))

#define NDGPU_LINKER_FUNCTIONS(X)                                                                 \
  X(int, nvJitLinkCreate, (void**, unsigned, const char**))                                       \
  X(int, nvJitLinkDestroy, (void**))                                                              \
  X(int, nvJitLinkAddData, (void*, int, const void*, std::size_t, const char*))                   \
  X(int, nvJitLinkAddFile, (void*, int, const char*))                                             \
  X(int, nvJitLinkComplete, (void*))                                                              \
  X(int, nvJitLinkGetLinkedCubinSize, (void*, std::size_t*))                                      \
  X(int, nvJitLinkGetLinkedCubin, (void*, void*))                                                 \
  X(int, nvJitLinkGetErrorLogSize, (void*, std::size_t*))                                         \
  X(int, nvJitLinkGetErrorLog, (void*, char*))

#define NDGPU_RANGE_FUNCTIONS(X) X(int, nvtxRangePushA, (const char*)) X(int, nvtxRangePop, ())

#define NDGPU_LINKER_CONSTANTS(X) \
  X(machine_code, NVJITLINK_INPUT_CUBIN, 1) X(archive, NVJITLINK_INPUT_LIBRARY, 6)
// clang-format on

NDGPU_CUDA_CONSTANTS(NDGPU_DECLARE_CONSTANT)
NDGPU_LINKER_CONSTANTS(NDGPU_DECLARE_CONSTANT)

NDGPU_DECLARE_API(DriverApi, NDGPU_CUDA_FUNCTIONS)
NDGPU_DECLARE_API(HopperApi, NDGPU_HOPPER_FUNCTIONS)
NDGPU_DECLARE_API(HintApi, NDGPU_HINT_FUNCTIONS)
NDGPU_DECLARE_API(RangeApi, NDGPU_RANGE_FUNCTIONS)
NDGPU_DECLARE_API(NvrtcApi, NDGPU_NVRTC_FUNCTIONS)

/// Before CUDA 12.3, nvJitLink exports only versioned names such as `__nvJitLinkCreate_12_0`. Every
/// release has those of its toolkit's minor version 0.
struct LinkerApi {
  LinkerApi(const SharedLibrary& library, int cuda_major) {
    const std::string suffix = '_' + std::to_string(cuda_major) + "_0";
#define NDGPU_ROW(result, name, parameters) library.bind(name, ("__" #name + suffix).c_str());
    NDGPU_LINKER_FUNCTIONS(NDGPU_ROW)
#undef NDGPU_ROW
  }
  NDGPU_LINKER_FUNCTIONS(NDGPU_DECLARE_FUNCTION)
};

}  // namespace ndgpu::cuda
