// What the generated code's words mean in OpenCL C 1.2.
#pragma OPENCL FP_CONTRACT OFF
#ifdef HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// PoCL 3.1 gives the wrong group memory to a function that it does not inline.
#define FN static inline __attribute__((always_inline))
#define RARE_FN static __attribute__((noinline))
#define TABLE __constant
#ifdef FULL_GROUPS
#define KERNEL __kernel __attribute__((reqd_work_group_size(LARGEST_GROUP, 1, 1))) void
#else
#define KERNEL __kernel void
#endif
#define KERNEL_WITH_RESIDENT(groups) KERNEL
#define GLOBAL __global
#define LOCAL __local
#define GROUP_MEMORY __local
#define RESTRICT restrict
#define AWAIT_PREVIOUS_KERNEL
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define GROUP_ID get_group_id(0)
#define GROUP_SIZE get_local_size(0)
#define LOCAL_ID get_local_id(0)
#define HIGH_PRODUCT mul_hi
#define LEADING_ZEROS clz
#define ATOMIC_ADD_32 atomic_add
#define ATOMIC_OR_32 atomic_or
#define COMPARE_AND_SWAP_32 atomic_cmpxchg
#define COUNT_ONES popcount
#define float_bits as_uint
#define double_bits as_ulong
#define bits_float as_float

typedef long i64;
typedef unsigned long u64;
