// The entry points of OpenCL 1.2 that ndgpu uses, declared from the specification so that building
// needs no headers. Handles are pointers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "driver/shared_library.hpp"

namespace ndgpu::opencl {

using std::size_t;
using Flags = std::uint64_t;

// clang-format off
#define NDGPU_OPENCL_FUNCTIONS(X)                                                                 \
  X(int, clGetPlatformIDs, (unsigned, void**, unsigned*))                                         \
  X(int, clGetPlatformInfo, (void*, unsigned, size_t, void*, size_t*))                            \
  X(int, clGetDeviceIDs, (void*, Flags, unsigned, void**, unsigned*))                             \
  X(int, clGetDeviceInfo, (void*, unsigned, size_t, void*, size_t*))                              \
  X(void*, clCreateContext, (const std::intptr_t*, unsigned, void* const*, void*, void*, int*))   \
  X(void*, clCreateCommandQueue, (void*, void*, Flags, int*))                                     \
  X(int, clGetCommandQueueInfo, (void*, unsigned, size_t, void*, size_t*))                        \
  X(int, clRetainCommandQueue, (void*))                                                           \
  X(int, clReleaseCommandQueue, (void*))                                                          \
  X(int, clEnqueueMarkerWithWaitList, (void*, unsigned, void* const*, void**))                    \
  X(int, clEnqueueBarrierWithWaitList, (void*, unsigned, void* const*, void**))                   \
  X(int, clWaitForEvents, (unsigned, void* const*))                                               \
  X(int, clGetEventInfo, (void*, unsigned, size_t, void*, size_t*))                               \
  X(int, clGetEventProfilingInfo, (void*, unsigned, size_t, void*, size_t*))                      \
  X(int, clReleaseEvent, (void*))                                                                 \
  X(int, clEnqueueUnmapMemObject, (void*, void*, void*, unsigned, void* const*, void**))          \
  X(int, clGetMemObjectInfo, (void*, unsigned, size_t, void*, size_t*))                           \
  X(int, clFlush, (void*))                                                                        \
  X(int, clFinish, (void*))                                                                       \
  X(void*, clCreateBuffer, (void*, Flags, size_t, void*, int*))                                   \
  X(int, clReleaseMemObject, (void*))                                                             \
  X(int, clEnqueueMigrateMemObjects, (void*, unsigned, void* const*, Flags, unsigned,             \
                                      void* const*, void**))                                      \
  X(void*, clEnqueueMapBuffer, (void*, void*, unsigned, Flags, size_t, size_t, unsigned,          \
                                void* const*, void**, int*))                                      \
  X(int, clEnqueueReadBuffer, (void*, void*, unsigned, size_t, size_t, void*, unsigned,           \
                               void* const*, void**))                                             \
  X(int, clEnqueueWriteBuffer, (void*, void*, unsigned, size_t, size_t, const void*, unsigned,    \
                                void* const*, void**))                                            \
  X(void*, clCreateProgramWithSource, (void*, unsigned, const char**, const size_t*, int*))       \
  X(void*, clCreateProgramWithBinary, (void*, unsigned, void* const*, const size_t*,              \
                                       const unsigned char**, int*, int*))                        \
  X(int, clBuildProgram, (void*, unsigned, void* const*, const char*, void*, void*))              \
  X(int, clGetProgramInfo, (void*, unsigned, size_t, void*, size_t*))                             \
  X(int, clGetProgramBuildInfo, (void*, void*, unsigned, size_t, void*, size_t*))                 \
  X(int, clReleaseProgram, (void*))                                                               \
  X(void*, clCreateKernel, (void*, const char*, int*))                                            \
  X(int, clReleaseKernel, (void*))                                                                \
  X(int, clGetKernelWorkGroupInfo, (void*, void*, unsigned, size_t, void*, size_t*))              \
  X(int, clSetKernelArg, (void*, unsigned, size_t, const void*))                                  \
  X(int, clEnqueueNDRangeKernel, (void*, void*, unsigned, const size_t*, const size_t*,           \
                                  const size_t*, unsigned, void* const*, void**))

/// Those of OpenCL 2.0.
#define NDGPU_SVM_FUNCTIONS(X)                                                                    \
  X(void*, clSVMAlloc, (void*, Flags, size_t, unsigned))                                          \
  X(void, clSVMFree, (void*, void*))

#define NDGPU_OPENCL_CONSTANTS(X)                                          \
  X(allocation_failure, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)              \
  X(out_of_resources, CL_OUT_OF_RESOURCES, -5)                             \
  X(out_of_host_memory, CL_OUT_OF_HOST_MEMORY, -6)                         \
  X(platform_name, CL_PLATFORM_NAME, 0x0902)                               \
  X(platform_version, CL_PLATFORM_VERSION, 0x0901)                         \
  X(type_cpu, CL_DEVICE_TYPE_CPU, 2)                                       \
  X(type_gpu, CL_DEVICE_TYPE_GPU, 4)                                       \
  X(type_accelerator, CL_DEVICE_TYPE_ACCELERATOR, 8)                       \
  X(device_type, CL_DEVICE_TYPE, 0x1000)                                   \
  X(vendor_id, CL_DEVICE_VENDOR_ID, 0x1001) X(compute_units, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)                    \
  X(device_group_size, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)              \
  X(largest_allocation, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)              \
  X(parameter_size, CL_DEVICE_MAX_PARAMETER_SIZE, 0x1017)                  \
  X(single_config, CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)                     \
  X(memory_size, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F)                        \
  X(compiler_available, CL_DEVICE_COMPILER_AVAILABLE, 0x1028)              \
  X(device_name, CL_DEVICE_NAME, 0x102B)                                   \
  X(driver_version, CL_DRIVER_VERSION, 0x102D)                             \
  X(device_version, CL_DEVICE_VERSION, 0x102F)                             \
  X(keeps_subnormals, CL_FP_DENORM, 1)                                     \
  X(extensions, CL_DEVICE_EXTENSIONS, 0x1030)                              \
  X(correctly_rounded, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 1 << 7)        \
  X(context_platform, CL_CONTEXT_PLATFORM, 0x1084)                         \
  X(queue_context, CL_QUEUE_CONTEXT, 0x1090)                               \
  X(queue_device, CL_QUEUE_DEVICE, 0x1091)                                 \
  X(queue_properties, CL_QUEUE_PROPERTIES, 0x1093)                         \
  X(out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1)               \
  X(with_timing, CL_QUEUE_PROFILING_ENABLE, 2)                             \
  X(event_status, CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)               \
  X(end_time, CL_PROFILING_COMMAND_END, 0x1283)                            \
  X(device_group_bytes, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                  \
  X(capability_major, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x4000)       \
  X(capability_minor, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 0x4001)       \
  X(svm_kinds, CL_DEVICE_SVM_CAPABILITIES, 0x1053)                         \
  X(kernel_group_bytes, CL_KERNEL_LOCAL_MEM_SIZE, 0x11B2)                  \
  X(wrong_group_size, CL_INVALID_WORK_GROUP_SIZE, -54)                     \
  X(over_host_memory, CL_MEM_USE_HOST_PTR, 1 << 3)                         \
  X(buffer_size, CL_MEM_SIZE, 0x1102)                                      \
  X(buffer_context, CL_MEM_CONTEXT, 0x1106)                                \
  X(read_write, CL_MEM_READ_WRITE, 1)                                      \
  X(host_allocated, CL_MEM_ALLOC_HOST_PTR, 1 << 4)                         \
  X(content_undefined, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 2)         \
  X(map_read, CL_MAP_READ, 1)                                              \
  X(map_write, CL_MAP_WRITE, 2)                                            \
  X(binary_sizes, CL_PROGRAM_BINARY_SIZES, 0x1165)                         \
  X(binaries, CL_PROGRAM_BINARIES, 0x1166)                                 \
  X(build_log, CL_PROGRAM_BUILD_LOG, 0x1183)                               \
  X(work_group_size, CL_KERNEL_WORK_GROUP_SIZE, 0x11B0)
// clang-format on

NDGPU_OPENCL_CONSTANTS(NDGPU_DECLARE_CONSTANT)

NDGPU_DECLARE_API(Api, NDGPU_OPENCL_FUNCTIONS)
NDGPU_DECLARE_API(SvmApi, NDGPU_SVM_FUNCTIONS)

}  // namespace ndgpu::opencl
