// The entry points of cuBLAS, cuSOLVER, cuFFT, NCCL and CLBlast that ndgpu uses, declared from
// their manuals. Enumerations are ints, and handles and arrays of numbers are pointers to void.
#pragma once

#include <cstddef>
#include <cstdint>

#include "driver/shared_library.hpp"

namespace ndgpu::library {

using std::int64_t;
using std::size_t;
using Long = long long;

struct NcclId {
  char bytes[128];
};

// clang-format off
#define NDGPU_CUBLAS_FUNCTIONS(X)                                                                  \
  X(int, cublasCreate_v2, (void**))                                                                \
  X(int, cublasSetStream_v2, (void*, void*))                                                       \
  X(int, cublasSetMathMode, (void*, int))                                                          \
  X(int, cublasGemmEx, (void*, int, int, int, int, int, const void*, const void*, int, int,        \
                        const void*, int, int, const void*, void*, int, int, int, int))            \
  X(int, cublasGemmStridedBatchedEx, (void*, int, int, int, int, int, const void*, const void*,    \
                                      int, int, Long, const void*, int, int, Long, const void*,    \
                                      void*, int, int, Long, int, int, int))

#define NDGPU_CUSOLVER_FUNCTIONS(X)                                                                \
  X(int, cusolverDnCreate, (void**))                                                               \
  X(int, cusolverDnSetStream, (void*, void*))                                                      \
  X(int, cusolverDnCreateParams, (void**))                                                         \
  X(int, cusolverDnCreateSyevjInfo, (void**))                                                      \
  X(int, cusolverDnCreateGesvdjInfo, (void**))

/// Those of CUDA 12.6 and later.
#define NDGPU_CUSOLVER_EIG_FUNCTIONS(X)                                                            \
  X(int, cusolverDnXgeev_bufferSize, (void*, void*, int, int, int64_t, int, const void*, int64_t,  \
                                      int, const void*, int, const void*, int64_t, int,            \
                                      const void*, int64_t, int, size_t*, size_t*))                \
  X(int, cusolverDnXgeev, (void*, void*, int, int, int64_t, int, void*, int64_t, int, void*, int,  \
                           void*, int64_t, int, void*, int64_t, int, void*, size_t, void*, size_t, \
                           void*))

/// X(library, real name, complex name, parameters after the handle): routines that have a form for
/// each dtype, whose letter goes between the library and the name.
#define NDGPU_CUBLAS_ROUTINES(X)                                                                   \
  X(cublas, getrfBatched, getrfBatched, (int, void*, int, void*, void*, int))                      \
  X(cublas, getrsBatched, getrsBatched, (int, int, int, void*, int, void*, void*, int, int*, int))

#define NDGPU_CUSOLVER_ROUTINES(X)                                                                 \
  X(cusolverDn, getrf_bufferSize, getrf_bufferSize, (int, int, void*, int, int*))                  \
  X(cusolverDn, getrf, getrf, (int, int, void*, int, void*, void*, void*))                         \
  X(cusolverDn, getrs, getrs, (int, int, int, void*, int, void*, void*, int, void*))               \
  X(cusolverDn, potrf_bufferSize, potrf_bufferSize, (int, int, void*, int, int*))                  \
  X(cusolverDn, potrf, potrf, (int, int, void*, int, void*, int, void*))                           \
  X(cusolverDn, potrfBatched, potrfBatched, (int, int, void*, int, void*, int))                    \
  X(cusolverDn, geqrf_bufferSize, geqrf_bufferSize, (int, int, void*, int, int*))                  \
  X(cusolverDn, geqrf, geqrf, (int, int, void*, int, void*, void*, int, void*))                    \
  X(cusolverDn, orgqr_bufferSize, ungqr_bufferSize, (int, int, int, void*, int, void*, int*))      \
  X(cusolverDn, orgqr, ungqr, (int, int, int, void*, int, void*, void*, int, void*))               \
  X(cusolverDn, syevd_bufferSize, heevd_bufferSize, (int, int, int, void*, int, void*, int*))      \
  X(cusolverDn, syevd, heevd, (int, int, int, void*, int, void*, void*, int, void*))               \
  X(cusolverDn, syevjBatched_bufferSize, heevjBatched_bufferSize,                                  \
    (int, int, int, void*, int, void*, int*, void*, int))                                          \
  X(cusolverDn, syevjBatched, heevjBatched,                                                        \
    (int, int, int, void*, int, void*, void*, int, void*, void*, int))                             \
  X(cusolverDn, gesvd_bufferSize, gesvd_bufferSize, (int, int, int*))                              \
  X(cusolverDn, gesvd, gesvd, (signed char, signed char, int, int, void*, int, void*, void*, int,  \
                               void*, int, void*, int, void*, void*))                              \
  X(cusolverDn, gesvdjBatched_bufferSize, gesvdjBatched_bufferSize,                                \
    (int, int, int, void*, int, void*, void*, int, void*, int, int*, void*, int))                  \
  X(cusolverDn, gesvdjBatched, gesvdjBatched,                                                      \
    (int, int, int, void*, int, void*, void*, int, void*, int, void*, int, void*, void*, int))

#define NDGPU_CUFFT_FUNCTIONS(X)                                                                   \
  X(int, cufftCreate, (int*))                                                                      \
  X(int, cufftDestroy, (int))                                                                      \
  X(int, cufftSetStream, (int, void*))                                                             \
  X(int, cufftSetAutoAllocation, (int, int))                                                       \
  X(int, cufftSetWorkArea, (int, void*))                                                           \
  X(int, cufftXtMakePlanMany, (int, int, Long*, Long*, Long, Long, int, Long*, Long, Long, int,    \
                               Long, size_t*, int))                                                \
  X(int, cufftXtExec, (int, void*, void*, int))

#define NDGPU_NVIDIA_CONSTANTS(X)                                                    \
  X(real_16, CUDA_R_16F, 2) X(brain_16, CUDA_R_16BF, 14)                             \
  X(real_32, CUDA_R_32F, 0) X(complex_32, CUDA_C_32F, 4)                             \
  X(real_64, CUDA_R_64F, 1) X(complex_64, CUDA_C_64F, 5)                             \
  X(as_it_is, CUBLAS_OP_N, 0) X(as_transposed, CUBLAS_OP_T, 1)                       \
  X(lower_triangle, CUBLAS_FILL_MODE_LOWER, 0)                                       \
  X(compute_32, CUBLAS_COMPUTE_32F, 68) X(compute_64, CUBLAS_COMPUTE_64F, 70)        \
  X(any_algorithm, CUBLAS_GEMM_DEFAULT, -1)                                          \
  X(full_precision_sums, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)       \
  X(without_vectors, CUSOLVER_EIG_MODE_NOVECTOR, 0)                                  \
  X(with_vectors, CUSOLVER_EIG_MODE_VECTOR, 1)                                       \
  X(forward_transform, CUFFT_FORWARD, -1) X(backward_transform, CUFFT_INVERSE, 1)    \
  X(cublas_out_of_memory, CUBLAS_STATUS_ALLOC_FAILED, 3)                             \
  X(cusolver_out_of_memory, CUSOLVER_STATUS_ALLOC_FAILED, 2)                         \
  X(cufft_out_of_memory, CUFFT_ALLOC_FAILED, 2)

#define NDGPU_NCCL_FUNCTIONS(X)                                                                    \
  X(const char*, ncclGetErrorString, (int))                                                        \
  X(int, ncclGetUniqueId, (NcclId*))                                                               \
  X(int, ncclCommInitRank, (void**, int, NcclId, int))                                             \
  X(int, ncclCommDestroy, (void*))                                                                 \
  X(int, ncclAllReduce, (const void*, void*, size_t, int, int, void*, void*))                      \
  X(int, ncclReduce, (const void*, void*, size_t, int, int, int, void*, void*))                    \
  X(int, ncclReduceScatter, (const void*, void*, size_t, int, int, void*, void*))                  \
  X(int, ncclBroadcast, (const void*, void*, size_t, int, int, void*, void*))                      \
  X(int, ncclAllGather, (const void*, void*, size_t, int, void*, void*))                           \
  X(int, ncclSend, (const void*, size_t, int, int, void*, void*))                                  \
  X(int, ncclRecv, (void*, size_t, int, int, void*, void*))                                        \
  X(int, ncclGroupStart, ())                                                                       \
  X(int, ncclGroupEnd, ())

#define NDGPU_NCCL_CONSTANTS(X)                                                                    \
  X(nccl_int8, ncclInt8, 0) X(nccl_uint8, ncclUint8, 1) X(nccl_int32, ncclInt32, 2)                \
  X(nccl_uint32, ncclUint32, 3) X(nccl_int64, ncclInt64, 4) X(nccl_uint64, ncclUint64, 5)          \
  X(nccl_float32, ncclFloat32, 7) X(nccl_float64, ncclFloat64, 8)                                  \
  X(nccl_sum, ncclSum, 0) X(nccl_product, ncclProd, 1) X(nccl_maximum, ncclMax, 2)                 \
  X(nccl_minimum, ncclMin, 3)

#define NDGPU_CLBLAST_GEMM(X, letter, T)                                                           \
  X(int, CLBlast##letter##gemm, (int, int, int, size_t, size_t, size_t, T, void*, size_t, size_t,  \
                                 void*, size_t, size_t, T, void*, size_t, size_t, void**, void**)) \
  X(int, CLBlast##letter##gemmStridedBatched,                                                      \
    (int, int, int, size_t, size_t, size_t, T, void*, size_t, size_t, size_t, void*, size_t,       \
     size_t, size_t, T, void*, size_t, size_t, size_t, size_t, void**, void**))
#define NDGPU_CLBLAST_FUNCTIONS(X) NDGPU_CLBLAST_GEMM(X, S, float) NDGPU_CLBLAST_GEMM(X, D, double)

/// CBLAS has the same values.
#define NDGPU_CLBLAST_CONSTANTS(X)                                                   \
  X(row_major, CLBlastLayoutRowMajor, 101) X(upper_triangle, CLBlastTriangleUpper, 121) \
  X(no_transpose, CLBlastTransposeNo, 111) X(transpose, CLBlastTransposeYes, 112)
// clang-format on

NDGPU_NVIDIA_CONSTANTS(NDGPU_DECLARE_CONSTANT)
NDGPU_NCCL_CONSTANTS(NDGPU_DECLARE_CONSTANT)
NDGPU_CLBLAST_CONSTANTS(NDGPU_DECLARE_CONSTANT)

inline int form_of(bool transposed) { return transposed ? transpose : no_transpose; }

NDGPU_DECLARE_API(CublasApi, NDGPU_CUBLAS_FUNCTIONS)
NDGPU_DECLARE_API(CusolverApi, NDGPU_CUSOLVER_FUNCTIONS)
NDGPU_DECLARE_API(CusolverEigApi, NDGPU_CUSOLVER_EIG_FUNCTIONS)
NDGPU_DECLARE_API(CufftApi, NDGPU_CUFFT_FUNCTIONS)
NDGPU_DECLARE_API(NcclApi, NDGPU_NCCL_FUNCTIONS)
NDGPU_DECLARE_API(ClblastApi, NDGPU_CLBLAST_FUNCTIONS)

}  // namespace ndgpu::library
