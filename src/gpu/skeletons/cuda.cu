// What the generated code's words mean in CUDA.
#define FN static __device__ __forceinline__
#define RARE_FN static __device__ __attribute__((noinline))
#define TABLE static __constant__
#define KERNEL extern "C" __global__ void __launch_bounds__(LARGEST_GROUP)
#define KERNEL_WITH_RESIDENT(groups) \
  extern "C" __global__ void __launch_bounds__(LARGEST_GROUP, groups)
#define GLOBAL
#define LOCAL
#define GROUP_MEMORY __shared__
#define BARRIER __syncthreads()
#define GROUP_ID blockIdx.x
#define GROUP_SIZE blockDim.x
#define LOCAL_ID threadIdx.x
#define IS_CUDA
#define HIGH_PRODUCT __umulhi
#define LEADING_ZEROS __clz
#define ATOMIC_ADD_32 atomicAdd
#define ATOMIC_OR_32 atomicOr
#define COMPARE_AND_SWAP_32 atomicCAS
#define COUNT_ONES __popc
#define float_bits __float_as_uint
#define double_bits (u64) __double_as_longlong
#define bits_float __uint_as_float

// From sm_90 a kernel is set going while the one before drains. A load through a restricted pointer
// could be moved ahead of the wait.
#if __CUDA_ARCH__ >= 900
#define AWAIT_PREVIOUS_KERNEL asm volatile("griddepcontrol.wait;" ::: "memory")
#define RESTRICT
#else
#define AWAIT_PREVIOUS_KERNEL
#define RESTRICT __restrict__
#endif

typedef long long i64;
typedef unsigned long long u64;
