/* The tables of dtypes and operations. The C, C++ and Python interfaces, the CPU loops and the
 * GPU generator are all expanded from these rows. */
#ifndef NDGPU_TABLES_H
#define NDGPU_TABLES_H

/* clang-format off */

/* X(name, constant, kind, bytes) */
#define NDGPU_DTYPES(X)                             \
  X(bool_,      BOOL,       boolean,           1)   \
  X(int8,       INT8,       signed_integer,    1)   \
  X(int16,      INT16,      signed_integer,    2)   \
  X(int32,      INT32,      signed_integer,    4)   \
  X(int64,      INT64,      signed_integer,    8)   \
  X(uint8,      UINT8,      unsigned_integer,  1)   \
  X(uint16,     UINT16,     unsigned_integer,  2)   \
  X(uint32,     UINT32,     unsigned_integer,  4)   \
  X(uint64,     UINT64,     unsigned_integer,  8)   \
  X(float16,    FLOAT16,    real,              2)   \
  X(bfloat16,   BFLOAT16,   real,              2)   \
  X(float32,    FLOAT32,    real,              4)   \
  X(float64,    FLOAT64,    real,              8)   \
  X(complex64,  COMPLEX64,  complex,           8)   \
  X(complex128, COMPLEX128, complex,          16)

/* X(name, type rule, cost). The rules are defined in src/ir/operation.hpp, and each name has a
 * formula in src/ir/formulas/. Cost is roughly the instructions for one element. */
#define NDGPU_UNARY_OPERATIONS(X)       \
  NDGPU_UNARY_SPECIAL_FUNCTIONS(X)      \
  X(abs,            part,          1)   \
  X(acos,           inexact,      24)   \
  X(acosh,          inexact,      40)   \
  X(asin,           inexact,      24)   \
  X(asinh,          inexact,      40)   \
  X(atan,           inexact,      24)   \
  X(atanh,          inexact,      32)   \
  X(bitwise_invert, bitwise,       1)   \
  X(cbrt,           inexact_real, 24)   \
  X(ceil,           any_real,      1)   \
  X(conj,           widening,      1)   \
  X(cos,            inexact,      24)   \
  X(cosh,           inexact,      20)   \
  X(deg2rad,        inexact_real,  1)   \
  X(exp,            inexact,      12)   \
  X(exp2,           inexact_real, 12)   \
  X(expm1,          inexact,      20)   \
  X(fabs,           inexact_real,  1)   \
  X(floor,          any_real,      1)   \
  X(imag,           part,          1)   \
  X(isfinite,       test,          1)   \
  X(isinf,          test,          1)   \
  X(isnan,          test,          1)   \
  X(log,            inexact,      20)   \
  X(log10,          inexact,      20)   \
  X(log1p,          inexact,      24)   \
  X(log2,           inexact,      20)   \
  X(logical_not,    logical,       1)   \
  X(negative,       arithmetic,    1)   \
  X(positive,       any,           1)   \
  X(rad2deg,        inexact_real,  1)   \
  X(real,           part,          1)   \
  X(reciprocal,     widening,      8)   \
  X(rint,           inexact,       1)   \
  X(round,          rounding,      1)   \
  X(sign,           arithmetic,    2)   \
  X(signbit,        real_test,     1)   \
  X(sin,            inexact,      24)   \
  X(sinh,           inexact,      24)   \
  X(sqrt,           inexact,       8)   \
  X(square,         widening,      1)   \
  X(tan,            inexact,      32)   \
  X(tanh,           inexact,      20)   \
  X(trunc,          any_real,      1)

#define NDGPU_BINARY_OPERATIONS(X)            \
  NDGPU_BINARY_SPECIAL_FUNCTIONS(X)           \
  X(add,                 any,            1)   \
  X(atan2,               inexact_real,  40)   \
  X(bitwise_and,         bitwise,        1)   \
  X(bitwise_left_shift,  shift,          2)   \
  X(bitwise_or,          bitwise,        1)   \
  X(bitwise_right_shift, shift,          2)   \
  X(bitwise_xor,         bitwise,        1)   \
  X(copysign,            inexact_real,   1)   \
  X(divide,              division,       8)   \
  X(equal,               comparison,     1)   \
  X(floor_divide,        widening_real, 32)   \
  X(fmax,                any,            2)   \
  X(fmin,                any,            2)   \
  X(fmod,                widening_real, 32)   \
  X(gcd,                 shift,         64)   \
  X(greater,             comparison,     1)   \
  X(greater_equal,       comparison,     1)   \
  X(heaviside,           inexact_real,   2)   \
  X(hypot,               inexact_real,  20)   \
  X(lcm,                 shift,         64)   \
  X(less,                comparison,     1)   \
  X(less_equal,          comparison,     1)   \
  X(logaddexp,           inexact_real,  40)   \
  X(logaddexp2,          inexact_real,  40)   \
  X(logical_and,         logical,        1)   \
  X(logical_or,          logical,        1)   \
  X(logical_xor,         logical,        1)   \
  X(maximum,             any,            2)   \
  X(minimum,             any,            2)   \
  X(multiply,            any,            1)   \
  X(nextafter,           inexact_real,   8)   \
  X(not_equal,           comparison,     1)   \
  X(pow,                 widening,      64)   \
  X(remainder,           widening_real, 32)   \
  X(subtract,            arithmetic,     1)

/* Those that Python has in `ndgpu.special`, under SciPy's names. */
#define NDGPU_UNARY_SPECIAL_FUNCTIONS(X)                                                       \
  X(digamma, special, 100) X(erf,     special,  24) X(erfc,  special, 40) X(erfinv, special, 200) \
  X(expit,   special,  24) X(gamma,   special, 100) X(gammaln, special, 100) X(logit, special, 60) \
  X(ndtr,    special,  40) X(ndtri,   special, 200) X(rsqrt, special, 16)                      \
  NDGPU_BESSEL_FUNCTIONS(X)
#define NDGPU_BESSEL_FUNCTIONS(X)                                                              \
  X(i0, special, 200) X(i0e, special, 200) X(i1, special, 200) X(i1e, special, 200)            \
  X(j0, special, 200) X(j1,  special, 200) X(y0, special, 250) X(y1,  special, 250)            \
  X(k0, special, 300) X(k0e, special, 300) X(k1, special, 300) X(k1e, special, 300)
#define NDGPU_BINARY_SPECIAL_FUNCTIONS(X)                                                      \
  X(gammainc, special, 600) X(gammaincc, special, 600) X(zeta, special, 600)

/* X(name) */
#define NDGPU_REDUCTIONS(X) \
  X(all) X(any) X(argmax) X(argmin) X(max) X(mean) X(min) X(prod) X(std) X(sum) X(var)

/* X(name, value): functions that make an array of one constant. */
#define NDGPU_FILLS(X) X(empty, 0) X(ones, 1) X(zeros, 0)

/* X(name, constant): the kinds of error. */
#define NDGPU_ERRORS(X)                                                 \
  X(value, VALUE) X(type, TYPE) X(index, INDEX) X(axis, AXIS)           \
  X(overflow, OVERFLOW) X(memory, MEMORY) X(device, DEVICE) X(file, FILE) \
  X(buffer, BUFFER) X(linalg, LINALG) X(check, CHECK)

/* X(name, constant): the languages of users' kernels. */
#define NDGPU_LANGUAGES(X) X(portable, PORTABLE) X(cuda, CUDA) X(ptx, PTX) X(opencl, OPENCL)

/* X(name, constant): how collectives combine the ranks' elements. */
#define NDGPU_COMBINERS(X) X(sum, SUM) X(prod, PROD) X(min, MIN) X(max, MAX)

/* X(name, constant): advice on unified memory. */
#define NDGPU_ADVICE(X)                                                             \
  X(normal, NORMAL)               /* Takes back all other advice. */                \
  X(read_mostly, READ_MOSTLY)     /* Each side keeps a copy until one writes. */    \
  X(prefer_device, PREFER_DEVICE)                                                   \
  X(prefer_host, PREFER_HOST)     /* The device reaches it over the bus. */

/* X(name): what `stats` counts. */
#define NDGPU_COUNTERS(X)                                               \
  X(launches)                                                           \
  X(compiles)     /* Kernels built by a compiler. */                    \
  X(disk_hits)    /* Kernels read from the disk cache. */               \
  X(bytes_in_use)                                                       \
  X(peak_bytes)                                                         \
  X(bytes_cached) /* Freed memory that the pool keeps for reuse. */

/* clang-format on */

#endif
