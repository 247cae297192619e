// The drivers' entry points and constants, as ndgpu declares them, against their makers' headers.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <cuda.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

// An offline host may lack these headers.
#if __has_include(<cusolverDn.h>) && __has_include(<cufftXt.h>)
#define HAS_NVIDIAS_LIBRARIES
#include <cublas_v2.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#endif
#if __has_include(<nccl.h>)
#define HAS_NCCL
#include <nccl.h>
#endif
#if __has_include(<nvJitLink.h>)
#define HAS_LINKER
#include <nvJitLink.h>
#endif
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#if __has_include(<clblast_c.h>)
#define HAS_CLBLAST
#include <clblast_c.h>
#endif

#include "driver/cuda/api.hpp"
#include "driver/opencl/api.hpp"
#include "library/api.hpp"
#include "ndgpu/dlpack.hpp"
#include "requirements.hpp"

namespace {

using ndgpu::cuda::DevicePointer;
using ndgpu::cuda::IpcHandle;
using ndgpu::cuda::KernelNode;
using ndgpu::cuda::LaunchAttribute;
using ndgpu::cuda::LaunchConfig;
using ndgpu::cuda::Location;
using ndgpu::library::Long;
using ndgpu::library::NcclId;
using ndgpu::opencl::Flags;

/// What decides how a value is passed: its size, and for a pointer that of what it points to,
/// unless that is opaque.
template <class T>
std::string passing() {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_void_v<T>) {
    return "void";
  } else if constexpr (!std::is_pointer_v<T>) {
    return (std::is_floating_point_v<T> ? "float" : "int") + std::to_string(sizeof(T));
  } else if constexpr (std::is_scalar_v<Target>) {
    return passing<Target>() + '*';
  } else {
    return "handle";
  }
}

template <class Result, class... Parameters>
std::vector<std::string> signature(Result (* /*function*/)(Parameters...)) {
  return {passing<Result>(), passing<Parameters>()...};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_FUNCTION(result, name, parameters)                                                \
  EXPECT_EQ(signature(std::add_pointer_t<result parameters>{}), signature(decltype(&::name){})) \
      << #name;
// NOLINTEND(bugprone-macro-parentheses)
#define CHECK_CONSTANT(name, maker_name, value) \
  EXPECT_EQ(std::int64_t{value}, std::int64_t{maker_name});

TEST(Declarations, MatchCudas) {
  NDGPU_CUDA_FUNCTIONS(CHECK_FUNCTION);
  NDGPU_NVRTC_FUNCTIONS(CHECK_FUNCTION);
  NDGPU_HOPPER_FUNCTIONS(CHECK_FUNCTION);
  NDGPU_HINT_FUNCTIONS(CHECK_FUNCTION);
  NDGPU_CUDA_CONSTANTS(CHECK_CONSTANT);
  EXPECT_EQ(sizeof(KernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS_v1));
  EXPECT_EQ(offsetof(KernelNode, arguments), offsetof(CUDA_KERNEL_NODE_PARAMS_v1, kernelParams));
  EXPECT_EQ(offsetof(Location, id), offsetof(CUmemLocation, id));
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
}

/// ndgpu passes the libraries' arrays as pointers to void, whatever they hold.
template <class Ours, class Theirs>
void expect_alike(const char* name) {
  const std::vector<std::string> ours = signature(Ours{});
  std::vector<std::string> theirs = signature(Theirs{});
  for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (ours[i] == "handle" && theirs[i].ends_with('*')) theirs[i] = "handle";
  }
  EXPECT_EQ(ours, theirs) << name;
}

template <class Signature>
struct WithHandle;
template <class... Parameters>
struct WithHandle<int(Parameters...)> {
  using Type = int (*)(void*, Parameters...);
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_LIBRARY_FUNCTION(result, name, parameters) \
  expect_alike<std::add_pointer_t<result parameters>, std::decay_t<decltype(name)>>(#name);
#define CHECK_FORM(name, parameters) \
  expect_alike<WithHandle<int parameters>::Type, decltype(&::name)>(#name);
#define CHECK_ROUTINE(stem, real, complex, parameters) \
  CHECK_FORM(stem##S##real, parameters)                \
  CHECK_FORM(stem##D##real, parameters)                \
  CHECK_FORM(stem##C##complex, parameters) CHECK_FORM(stem##Z##complex, parameters)
// NOLINTEND(bugprone-macro-parentheses)

TEST(Declarations, MatchNvidiasLibraries) {
#ifdef HAS_NVIDIAS_LIBRARIES
  // The header overloads these two, so the C functions are picked by their types.
  using Op = cublasOperation_t;
  using Type = cudaDataType;
  using Data = const void*;
  // NOLINTBEGIN(readability-identifier-naming)
  [[maybe_unused]] decltype(static_cast<cublasStatus_t (*)(
                                cublasHandle_t, Op, Op, int, int, int, Data, Data, Type, int, Data,
                                Type, int, Data, void*, Type, int, cublasComputeType_t,
                                cublasGemmAlgo_t)>(::cublasGemmEx)) cublasGemmEx = nullptr;
  [[maybe_unused]] decltype(static_cast<cublasStatus_t (*)(
                                cublasHandle_t, Op, Op, int, int, int, Data, Data, Type, int, Long,
                                Data, Type, int, Long, Data, void*, Type, int, Long, int,
                                cublasComputeType_t, cublasGemmAlgo_t)>(
      ::cublasGemmStridedBatchedEx)) cublasGemmStridedBatchedEx = nullptr;
  // NOLINTEND(readability-identifier-naming)
  NDGPU_CUBLAS_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_CUSOLVER_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_CUSOLVER_EIG_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_CUFFT_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_CUBLAS_ROUTINES(CHECK_ROUTINE)
  NDGPU_CUSOLVER_ROUTINES(CHECK_ROUTINE)
  NDGPU_NVIDIA_CONSTANTS(CHECK_CONSTANT)
#else
  REPORT_MISSING_SOFTWARE("the CUDA toolkit has no cuSOLVER or cuFFT");
#endif
}

TEST(Declarations, MatchNccls) {
#ifdef HAS_NCCL
  NDGPU_NCCL_FUNCTIONS(CHECK_FUNCTION)
  NDGPU_NCCL_CONSTANTS(CHECK_CONSTANT)
#else
  REPORT_MISSING_SOFTWARE("NCCL's header is missing");
#endif
}

TEST(Declarations, MatchClblasts) {
#ifdef HAS_CLBLAST
  NDGPU_CLBLAST_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_CLBLAST_CONSTANTS(CHECK_CONSTANT)
#else
  REPORT_MISSING_SOFTWARE("CLBlast is not installed");
#endif
}

TEST(Declarations, MatchOpenCls){NDGPU_OPENCL_FUNCTIONS(CHECK_FUNCTION)
                                     NDGPU_SVM_FUNCTIONS(CHECK_FUNCTION)
                                         NDGPU_OPENCL_CONSTANTS(CHECK_CONSTANT)}

TEST(Declarations, MatchTheLinkers) {
#ifdef HAS_LINKER
  NDGPU_LINKER_FUNCTIONS(CHECK_LIBRARY_FUNCTION)
  NDGPU_LINKER_CONSTANTS(CHECK_CONSTANT)
#else
  REPORT_MISSING_SOFTWARE("the CUDA toolkit has no nvJitLink");
#endif
}

TEST(Declarations, MatchDlpacks) {
#if DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 3
  using namespace ndgpu::dlpack;
#define CHECK_MEMBER(Ours, ours, Theirs, theirs)             \
  EXPECT_EQ(offsetof(Ours, ours), offsetof(Theirs, theirs)); \
  EXPECT_EQ(sizeof(Ours::ours), sizeof(std::declval<Theirs>().theirs))
  CHECK_MEMBER(Tensor, device, DLTensor, device);
  CHECK_MEMBER(Tensor, rank, DLTensor, ndim);
  CHECK_MEMBER(Tensor, code, DLTensor, dtype.code);
  CHECK_MEMBER(Tensor, bits, DLTensor, dtype.bits);
  CHECK_MEMBER(Tensor, lanes, DLTensor, dtype.lanes);
  CHECK_MEMBER(Tensor, shape, DLTensor, shape);
  CHECK_MEMBER(Tensor, strides, DLTensor, strides);
  CHECK_MEMBER(Tensor, byte_offset, DLTensor, byte_offset);
  CHECK_MEMBER(Managed, minor, DLManagedTensorVersioned, version.minor);
  CHECK_MEMBER(Managed, context, DLManagedTensorVersioned, manager_ctx);
  CHECK_MEMBER(Managed, deleter, DLManagedTensorVersioned, deleter);
  CHECK_MEMBER(Managed, flags, DLManagedTensorVersioned, flags);
  CHECK_MEMBER(Managed, tensor, DLManagedTensorVersioned, dl_tensor);
  CHECK_MEMBER(Exchange, older, DLPackExchangeAPI, header.prev_api);  // NOLINT(*-sizeof-*)
#define CHECK_ENTRY(ours, theirs)                          \
  CHECK_MEMBER(Exchange, ours, DLPackExchangeAPI, theirs); \
  EXPECT_EQ(signature(Exchange{}.ours), signature(DLPackExchangeAPI{}.theirs))
  CHECK_ENTRY(allocate, managed_tensor_allocator);
  CHECK_ENTRY(export_object, managed_tensor_from_py_object_no_sync);
  CHECK_ENTRY(import_object, managed_tensor_to_py_object_no_sync);
  CHECK_ENTRY(peek, dltensor_from_py_object_no_sync);
  CHECK_ENTRY(current_stream, current_work_stream);
  EXPECT_EQ((std::array<int, 5>{DeviceId::cpu, DeviceId::cuda, DeviceId::cuda_host,
                                DeviceId::opencl, DeviceId::cuda_managed}),
            (std::array<int, 5>{kDLCPU, kDLCUDA, kDLCUDAHost, kDLOpenCL, kDLCUDAManaged}));
  EXPECT_EQ(Managed::read_only, DLPACK_FLAG_BITMASK_READ_ONLY);
  EXPECT_EQ(Managed::copied, DLPACK_FLAG_BITMASK_IS_COPIED);
#else
  REPORT_MISSING_SOFTWARE("DLPack's header, of version 1.3 or later, was not found");
#endif
}

}  // namespace
