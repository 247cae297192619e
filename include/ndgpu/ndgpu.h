/* The C interface. Each function is the C++ one of the same name, which says what it does.
 *
 * A function that can fail returns a status, and on failure sets its result to NULL. Every array
 * returned must be given to `ndgpu_release`. A device is a name such as "cuda:0", or NULL for the
 * default. */
#ifndef NDGPU_H
#define NDGPU_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ndgpu/api.h"
#include "ndgpu/tables.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ndgpu_array ndgpu_array;

typedef enum {
  NDGPU_OK,
#define NDGPU_ROW(name, constant) NDGPU_ERROR_##constant,
  NDGPU_ERRORS(NDGPU_ROW)
#undef NDGPU_ROW
} ndgpu_status;

/* The message of this thread's last failure. It lasts until the next one. */
NDGPU_API const char* ndgpu_last_error(void);

typedef enum {
  /* The dtype that NumPy would choose. */
  NDGPU_INFER,
#define NDGPU_ROW(name, constant, kind, bytes) NDGPU_##constant,
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
} ndgpu_dtype;

/* Operands: an array, or a number that promotes as a Python scalar does. */

typedef enum {
  /* No operand: a bound that `ndgpu_clip` leaves open. */
  NDGPU_OPERAND_NONE,
  NDGPU_OPERAND_ARRAY,
  NDGPU_OPERAND_BOOL,
  NDGPU_OPERAND_INT,
  NDGPU_OPERAND_UINT,
  NDGPU_OPERAND_FLOAT,
  NDGPU_OPERAND_COMPLEX
} ndgpu_operand_kind;

typedef struct {
  ndgpu_operand_kind kind;
  const ndgpu_array* array;
  /* For a bool too, and for the bits of an unsigned integer. */
  int64_t integer;
  double real, imag;
} ndgpu_operand;

#define NDGPU_MAKER(name, parameters, ...)              \
  static inline ndgpu_operand ndgpu_##name parameters { \
    const ndgpu_operand operand = {__VA_ARGS__};        \
    return operand;                                     \
  }
NDGPU_MAKER(none, (void), NDGPU_OPERAND_NONE, NULL, 0, 0, 0)
NDGPU_MAKER(of, (const ndgpu_array* array), NDGPU_OPERAND_ARRAY, array, 0, 0, 0)
NDGPU_MAKER(bool, (bool value), NDGPU_OPERAND_BOOL, NULL, value, 0, 0)
NDGPU_MAKER(int, (int64_t value), NDGPU_OPERAND_INT, NULL, value, 0, 0)
NDGPU_MAKER(uint, (uint64_t value), NDGPU_OPERAND_UINT, NULL, (int64_t)value, 0, 0)
NDGPU_MAKER(float, (double value), NDGPU_OPERAND_FLOAT, NULL, 0, value, 0)
NDGPU_MAKER(complex, (double real, double imag), NDGPU_OPERAND_COMPLEX, NULL, 0, real, imag)
#undef NDGPU_MAKER

/* Devices. Their names last as long as the process. */

/* Stores up to `capacity` names, and how many there are in all. */
NDGPU_API ndgpu_status ndgpu_devices(const char** names, int capacity, int* count);
NDGPU_API ndgpu_status ndgpu_default_device(const char** name);
NDGPU_API ndgpu_status ndgpu_set_default_device(const char* device);
NDGPU_API ndgpu_status ndgpu_eval(ndgpu_array* const* arrays, int count);
NDGPU_API ndgpu_status ndgpu_synchronize(void);
NDGPU_API ndgpu_status ndgpu_set_fusion(bool enabled);
/* NULL leaves the choice to the library. */
NDGPU_API void ndgpu_set_interpreting(const bool* always);

typedef struct {
#define NDGPU_ROW(name) int64_t name;
  NDGPU_COUNTERS(NDGPU_ROW)
#undef NDGPU_ROW
} ndgpu_counters;

/* Of one device, or with NULL the sums over the devices in use. */
NDGPU_API ndgpu_status ndgpu_stats(const char* device, ndgpu_counters* counters);
NDGPU_API void ndgpu_reset_peak_bytes(void);

/* Handles. The queries need an array that is not NULL. */

/* Takes NULL too. Views of the array stay valid. */
NDGPU_API void ndgpu_release(ndgpu_array* array);
NDGPU_API ndgpu_dtype ndgpu_dtype_of(const ndgpu_array* array);
NDGPU_API int ndgpu_ndim(const ndgpu_array* array);
NDGPU_API int64_t ndgpu_size(const ndgpu_array* array);
NDGPU_API int64_t ndgpu_nbytes(const ndgpu_array* array);
/* These two last as long as the handle. Strides count elements. */
NDGPU_API const int64_t* ndgpu_shape(const ndgpu_array* array);
NDGPU_API const int64_t* ndgpu_strides(const ndgpu_array* array);
NDGPU_API const char* ndgpu_device_of(const ndgpu_array* array);

/* Creation. */

NDGPU_API ndgpu_status ndgpu_asarray(const void* data, const int64_t* shape, int ndim,
                                     ndgpu_dtype dtype, const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_full(const int64_t* shape, int ndim, ndgpu_operand value,
                                  ndgpu_dtype dtype, const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_full_like(const ndgpu_array* model, ndgpu_operand value,
                                       ndgpu_dtype dtype, const char* device, ndgpu_array** result);
#define NDGPU_ROW(name, value)                                                            \
  NDGPU_API ndgpu_status ndgpu_##name(const int64_t* shape, int ndim, ndgpu_dtype dtype,  \
                                      const char* device, ndgpu_array** result);          \
  NDGPU_API ndgpu_status ndgpu_##name##_like(const ndgpu_array* model, ndgpu_dtype dtype, \
                                             const char* device, ndgpu_array** result);
NDGPU_FILLS(NDGPU_ROW)
#undef NDGPU_ROW
NDGPU_API ndgpu_status ndgpu_arange(ndgpu_operand start, ndgpu_operand stop, ndgpu_operand step,
                                    ndgpu_dtype dtype, const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_linspace(ndgpu_operand start, ndgpu_operand stop, int64_t num,
                                      bool endpoint, ndgpu_dtype dtype, const char* device,
                                      ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_eye(int64_t rows, int64_t columns, int64_t k, ndgpu_dtype dtype,
                                 const char* device, ndgpu_array** result);

/* Copies. */

NDGPU_API ndgpu_status ndgpu_copy(const ndgpu_array* x, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_astype(const ndgpu_array* x, ndgpu_dtype dtype, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_to_device(const ndgpu_array* x, const char* device,
                                       ndgpu_array** result);
/* `bytes` is the room at `destination`. */
NDGPU_API ndgpu_status ndgpu_copy_to_host(const ndgpu_array* x, void* destination, int64_t bytes);
NDGPU_API ndgpu_status ndgpu_assign(ndgpu_array* destination, ndgpu_operand source);
NDGPU_API ndgpu_status ndgpu_assign_where(ndgpu_array* destination, const ndgpu_array* mask,
                                          ndgpu_operand value);
NDGPU_API ndgpu_status ndgpu_load(const char* path, const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_save(const char* path, const ndgpu_array* x);
/* The text lasts until this thread next gets one. */
NDGPU_API ndgpu_status ndgpu_array_str(const ndgpu_array* x, const char** text);
NDGPU_API ndgpu_status ndgpu_array_repr(const ndgpu_array* x, const char** text);
NDGPU_API ndgpu_status ndgpu_doctor(const char** text);

/* Views. */

/* A slice's bound that is left out. */
#define NDGPU_OPEN INT64_MIN

typedef enum { NDGPU_SLICE, NDGPU_AT, NDGPU_ELLIPSIS, NDGPU_NEWAXIS, NDGPU_ARRAY } ndgpu_index_kind;

/* `{NDGPU_AT, i}` is `i`, and `{NDGPU_SLICE, 1, NDGPU_OPEN, 2}` is `1::2`. An array of
 * integers, or a mask, is `{.kind = NDGPU_ARRAY, .array = it}`. */
typedef struct {
  ndgpu_index_kind kind;
  int64_t start, stop, step;
  const ndgpu_array* array;
} ndgpu_index;

/* Basic indexing. A single element is a view too, and so can be assigned to. */
NDGPU_API ndgpu_status ndgpu_view(const ndgpu_array* x, const ndgpu_index* indices, int count,
                                  ndgpu_array** result);
/* `x[indices]`, `x[indices] = source` and `ufunc.at`, where indices may be arrays. */
NDGPU_API ndgpu_status ndgpu_get_at(const ndgpu_array* x, const ndgpu_index* indices, int count,
                                    ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_assign_at(ndgpu_array* x, const ndgpu_index* indices, int count,
                                       ndgpu_operand source);
NDGPU_API ndgpu_status ndgpu_ufunc_at(const char* ufunc, ndgpu_array* x, const ndgpu_index* indices,
                                      int count, ndgpu_operand source);
NDGPU_API ndgpu_status ndgpu_reshape(const ndgpu_array* x, const int64_t* shape, int ndim,
                                     ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_broadcast_to(const ndgpu_array* x, const int64_t* shape, int ndim,
                                          ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_permute_dims(const ndgpu_array* x, const int64_t* axes, int count,
                                          ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_expand_dims(const ndgpu_array* x, const int64_t* axes, int count,
                                         ndgpu_array** result);
/* With NULL, every axis of size 1. */
NDGPU_API ndgpu_status ndgpu_squeeze(const ndgpu_array* x, const int64_t* axes, int count,
                                     ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_transpose(const ndgpu_array* x, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_swapaxes(const ndgpu_array* x, int64_t first, int64_t second,
                                      ndgpu_array** result);

/* Elementwise functions: `ndgpu_add` makes a new array, and `ndgpu_add_into` writes `out`. */

#define NDGPU_ROW(name, rule, cost)                                           \
  NDGPU_API ndgpu_status ndgpu_##name(ndgpu_operand x, ndgpu_array** result); \
  NDGPU_API ndgpu_status ndgpu_##name##_into(ndgpu_operand x, ndgpu_array* out);
NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name, rule, cost)                                                              \
  NDGPU_API ndgpu_status ndgpu_##name(ndgpu_operand x1, ndgpu_operand x2, ndgpu_array** result); \
  NDGPU_API ndgpu_status ndgpu_##name##_into(ndgpu_operand x1, ndgpu_operand x2, ndgpu_array* out);
NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
NDGPU_API ndgpu_status ndgpu_where(ndgpu_operand condition, ndgpu_operand x1, ndgpu_operand x2,
                                   ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_clip(ndgpu_operand x, ndgpu_operand min, ndgpu_operand max,
                                  ndgpu_array** result);

/* Reductions. Options that are NULL, or all zero, reduce every axis. */

typedef struct {
  const int64_t* axes;
  int axis_count;
  bool keepdims;
  ndgpu_dtype dtype;
  double correction;
  const ndgpu_array* where;
  ndgpu_operand initial;
} ndgpu_reduce_options;

#define NDGPU_ROW(name)                                                                          \
  NDGPU_API ndgpu_status ndgpu_##name(const ndgpu_array* x, const ndgpu_reduce_options* options, \
                                      ndgpu_array** result);
NDGPU_REDUCTIONS(NDGPU_ROW)
#undef NDGPU_ROW

/* DLPack. After a success `ndgpu_from_dlpack` owns the tensor. */

struct DLManagedTensorVersioned;
NDGPU_API ndgpu_status ndgpu_to_dlpack(const ndgpu_array* x, intptr_t stream,
                                       struct DLManagedTensorVersioned** tensor);
NDGPU_API ndgpu_status ndgpu_from_dlpack(struct DLManagedTensorVersioned* tensor,
                                         ndgpu_array** result);

/* The drivers' own handles, other libraries' memory, and loans; see interop.hpp. */

typedef struct {
  void *device, *context, *queue;
} ndgpu_handles;

NDGPU_API ndgpu_status ndgpu_native_handles(const char* device, ndgpu_handles* handles);
NDGPU_API ndgpu_status ndgpu_adopt_opencl_queue(void* queue, const char** device);
NDGPU_API ndgpu_status ndgpu_cuda_device_of(const void* pointer, const char** device);

/* Strides count elements, and NULL is C's order. A stream of 0 is the default one. */
typedef struct {
  void* handle;
  int64_t byte_offset;
  const int64_t *shape, *strides;
  int ndim;
  ndgpu_dtype dtype;
  bool read_only;
  intptr_t stream;
} ndgpu_memory;

/* After a success, `deleter(context)` is called once the last view is gone. It may be NULL. */
NDGPU_API ndgpu_status ndgpu_wrap(const ndgpu_memory* memory, const char* device,
                                  void (*deleter)(void*), void* context, ndgpu_array** result);

/* Terms that are NULL, or all zero, lend the array as it is, to be read on the default stream. */
typedef struct {
  ndgpu_dtype dtype;
  char order;
  bool writes, may_copy;
  intptr_t stream;
} ndgpu_loan_terms;

typedef struct ndgpu_loan ndgpu_loan;

/* `memory` describes what is lent, until the loan is given back. That frees it, even if it fails.
 */
NDGPU_API ndgpu_status ndgpu_borrow(const ndgpu_array* x, const ndgpu_loan_terms* terms,
                                    ndgpu_memory* memory, ndgpu_loan** loan);
NDGPU_API ndgpu_status ndgpu_give_back(ndgpu_loan* loan);
NDGPU_API ndgpu_status ndgpu_share_for_good(const ndgpu_array* x, void** address);
NDGPU_API ndgpu_status ndgpu_begin_exclusive(const ndgpu_array* x);
NDGPU_API ndgpu_status ndgpu_end_exclusive(const ndgpu_array* x);
/* The bytes last until this thread next asks for a handle. */
NDGPU_API ndgpu_status ndgpu_to_ipc_handle(const ndgpu_array* x, const void** handle,
                                           size_t* bytes);
NDGPU_API ndgpu_status ndgpu_from_ipc_handle(const void* handle, size_t bytes, const char* device,
                                             ndgpu_array** result);

/* A stream of random numbers, which is a plain value. */
typedef struct {
  uint64_t key, counter, children;
} ndgpu_generator;

NDGPU_API ndgpu_generator ndgpu_seeded(uint64_t seed);
/* An independent stream. */
NDGPU_API ndgpu_status ndgpu_spawn(ndgpu_generator* parent, ndgpu_generator* child);

/* Streams, events, and pinned and unified memory; see stream.hpp. Each handle that these functions
 * and those below return must be given to its `release`, which takes NULL too. */

typedef struct ndgpu_stream ndgpu_stream;
typedef struct ndgpu_event ndgpu_event;

NDGPU_API ndgpu_status ndgpu_stream_create(int priority, const char* device, ndgpu_stream** result);
NDGPU_API ndgpu_status ndgpu_stream_adopt(void* queue, const char* device, ndgpu_stream** result);
NDGPU_API ndgpu_status ndgpu_stream_current(const char* device, ndgpu_stream** result);
NDGPU_API ndgpu_status ndgpu_stream_make_current(const ndgpu_stream* stream);
NDGPU_API ndgpu_status ndgpu_stream_handle(const ndgpu_stream* stream, void** queue);
NDGPU_API ndgpu_status ndgpu_stream_record(const ndgpu_stream* stream, ndgpu_event** result);
NDGPU_API ndgpu_status ndgpu_stream_wait(const ndgpu_stream* stream, const ndgpu_event* event);
NDGPU_API ndgpu_status ndgpu_stream_synchronize(const ndgpu_stream* stream);
NDGPU_API void ndgpu_stream_release(ndgpu_stream* stream);
NDGPU_API ndgpu_status ndgpu_event_is_done(const ndgpu_event* event, bool* done);
NDGPU_API ndgpu_status ndgpu_event_synchronize(const ndgpu_event* event);
NDGPU_API ndgpu_status ndgpu_event_seconds_since(const ndgpu_event* event,
                                                 const ndgpu_event* earlier, double* seconds);
NDGPU_API void ndgpu_event_release(ndgpu_event* event);

typedef enum {
#define NDGPU_ROW(name, constant) NDGPU_ADVICE_##constant,
  NDGPU_ADVICE(NDGPU_ROW)
#undef NDGPU_ROW
} ndgpu_advice;

/* `ndgpu_borrow` gives the address of a pinned array, or of a unified one's host view. */
NDGPU_API ndgpu_status ndgpu_empty_pinned(const int64_t* shape, int ndim, ndgpu_dtype dtype,
                                          const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_copy_async(ndgpu_array* destination, const ndgpu_array* source);
NDGPU_API ndgpu_status ndgpu_empty_unified(const int64_t* shape, int ndim, ndgpu_dtype dtype,
                                           const char* device, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_is_unified(const ndgpu_array* x, bool* result);
NDGPU_API ndgpu_status ndgpu_host_view(const ndgpu_array* x, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_prefetch(const ndgpu_array* x, const char* device);
NDGPU_API ndgpu_status ndgpu_advise(const ndgpu_array* x, ndgpu_advice advice);

/* Kernels of your own; see kernel.hpp. A name or a preamble may be NULL. */

typedef struct ndgpu_kernel ndgpu_kernel;

typedef enum {
#define NDGPU_ROW(name, constant) NDGPU_LANGUAGE_##constant,
  NDGPU_LANGUAGES(NDGPU_ROW)
#undef NDGPU_ROW
} ndgpu_language;

/* Each extent ends at its first 0, so one that is all zero is not given. */
typedef struct {
  int64_t size[3], grid[3], block[3];
  int64_t shared_bytes;
  /* What each `ndgpu_none()` among the arguments stands for. */
  ndgpu_generator* generator;
} ndgpu_launch;

NDGPU_API ndgpu_status ndgpu_kernel_create(const char* source, const char* name,
                                           ndgpu_language language, const char* const* options,
                                           int option_count, ndgpu_kernel** result);
/* `launch` may be NULL. */
NDGPU_API ndgpu_status ndgpu_kernel_launch(const ndgpu_kernel* kernel,
                                           const ndgpu_operand* arguments, int count,
                                           const ndgpu_launch* launch);
NDGPU_API ndgpu_status ndgpu_elementwise_create(const char* in_params, const char* out_params,
                                                const char* operation, const char* name,
                                                const char* preamble, ndgpu_kernel** result);
/* Stores the results as a function of the catalogue does. */
NDGPU_API ndgpu_status ndgpu_elementwise_call(const ndgpu_kernel* kernel,
                                              const ndgpu_operand* operands, int operand_count,
                                              ndgpu_array** results, int capacity, int* count);
NDGPU_API ndgpu_status ndgpu_reduction_create(const char* in_params, const char* out_param,
                                              const char* map_expr, const char* reduce_expr,
                                              const char* post_map_expr, ndgpu_operand identity,
                                              const char* name, const char* preamble,
                                              ndgpu_kernel** result);
NDGPU_API ndgpu_status ndgpu_reduction_call(const ndgpu_kernel* kernel, const ndgpu_operand* inputs,
                                            int count, const int64_t* axes, int axis_count,
                                            bool keepdims, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_scan_create(const char* in_params, const char* out_param,
                                         const char* map_expr, const char* scan_expr,
                                         ndgpu_operand identity, const char* name,
                                         const char* preamble, ndgpu_kernel** result);
NDGPU_API ndgpu_status ndgpu_scan_call(const ndgpu_kernel* kernel, const ndgpu_operand* inputs,
                                       int count, int64_t axis, ndgpu_array** result);
NDGPU_API void ndgpu_kernel_release(ndgpu_kernel* kernel);

/* Captured functions; see capture.hpp. A function borrows its arguments, and stores a new handle
 * for each of its results. A generator that it draws from must stay where it is until the release.
 */

typedef struct ndgpu_captured ndgpu_captured;
typedef ndgpu_status (*ndgpu_function)(void* context, ndgpu_array* const* arguments, int count,
                                       ndgpu_array** results);

NDGPU_API ndgpu_status ndgpu_capture(ndgpu_function function, void* context, int result_count,
                                     ndgpu_captured** result);
NDGPU_API ndgpu_status ndgpu_captured_call(const ndgpu_captured* captured,
                                           ndgpu_array* const* arguments, int count,
                                           ndgpu_array** results);
NDGPU_API void ndgpu_captured_release(ndgpu_captured* captured);

/* Collectives; see communicator.hpp. An id has NDGPU_COMMUNICATOR_ID_BYTES. The result of
 * ndgpu_reduce is NULL except at the root. */

#define NDGPU_COMMUNICATOR_ID_BYTES 128
typedef struct ndgpu_communicator ndgpu_communicator;
#define NDGPU_ROW(name, constant) NDGPU_COMBINE_##constant,
typedef enum { NDGPU_COMBINERS(NDGPU_ROW) } ndgpu_combine;
#undef NDGPU_ROW

NDGPU_API ndgpu_status ndgpu_communicator_id(char* id);
NDGPU_API ndgpu_status ndgpu_communicator_create(const char* id, int rank, int size,
                                                 const char* device, ndgpu_communicator** result);
NDGPU_API void ndgpu_communicator_release(ndgpu_communicator* group);
NDGPU_API ndgpu_status ndgpu_all_reduce(const ndgpu_communicator* group, const ndgpu_array* x,
                                        ndgpu_combine how, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_reduce(const ndgpu_communicator* group, const ndgpu_array* x, int root,
                                    ndgpu_combine how, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_reduce_scatter(const ndgpu_communicator* group, const ndgpu_array* x,
                                            ndgpu_combine how, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_broadcast(const ndgpu_communicator* group, const ndgpu_array* x,
                                       int root, ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_all_gather(const ndgpu_communicator* group, const ndgpu_array* x,
                                        ndgpu_array** result);
NDGPU_API ndgpu_status ndgpu_send(const ndgpu_communicator* group, const ndgpu_array* x, int to);
NDGPU_API ndgpu_status ndgpu_receive(const ndgpu_communicator* group, ndgpu_array* out, int from);
NDGPU_API ndgpu_status ndgpu_send_receive(const ndgpu_communicator* group, const ndgpu_array* x,
                                          int to, int from, ndgpu_array** result);

/* Checks, profiles and occupancy; see inspect.hpp. A text lasts until this thread next gets one. A
 * figure that is not known is -1. */

/* All zero turns every check on, with the usual loop limit. */
typedef struct {
  bool allow_nans, no_cross_check, no_repeat, save_all;
  int64_t loop_limit;
  const char *log, *save;
} ndgpu_check_options;

/* NULL ends checking mode. */
NDGPU_API ndgpu_status ndgpu_set_checking(const ndgpu_check_options* options);
/* The findings one after another, each ending in a line feed, and how many there are. */
NDGPU_API ndgpu_status ndgpu_take_findings(const char** text, int* count);
NDGPU_API ndgpu_status ndgpu_replay(const char* folder, const char* device, ndgpu_array** results,
                                    int capacity, int* count);

typedef struct ndgpu_profile ndgpu_profile;
typedef struct {
  const char *kind, *name, *device, *lines;
  int64_t calls, bytes, registers, spill_bytes;
  double seconds, bandwidth_share, occupancy;
} ndgpu_profile_row;

NDGPU_API ndgpu_status ndgpu_profile_start(ndgpu_profile** result);
/* Each of these three stops it. The rows last as long as the profile. */
NDGPU_API ndgpu_status ndgpu_profile_rows(ndgpu_profile* profile, const ndgpu_profile_row** rows,
                                          int* count);
NDGPU_API ndgpu_status ndgpu_profile_table(ndgpu_profile* profile, const char** text);
NDGPU_API ndgpu_status ndgpu_profile_save_trace(ndgpu_profile* profile, const char* path);
NDGPU_API void ndgpu_profile_release(ndgpu_profile* profile);
NDGPU_API ndgpu_status ndgpu_explain(const ndgpu_array* x, bool code, const char** text);
/* The function is given no arguments. */
NDGPU_API ndgpu_status ndgpu_timeit(ndgpu_function function, void* context, int result_count,
                                    double* seconds);
NDGPU_API ndgpu_status ndgpu_test_device(const char* device, double* bytes_per_second,
                                         double* launch_seconds);

typedef struct {
  int64_t active_blocks, active_warps, active_threads, best_block;
  int64_t cut_threads_to, cut_registers_to, cut_shared_to;
  double occupancy;
  const char *limit, *problem;
} ndgpu_occupancy_figures;

typedef struct {
  int capability;
  int64_t registers, spill_bytes, shared_bytes, largest_block, most_shared_bytes;
} ndgpu_kernel_resources;

NDGPU_API ndgpu_status ndgpu_occupancy(int capability, int64_t threads, int64_t registers,
                                       int64_t shared_bytes, ndgpu_occupancy_figures* result);
/* For a compute capability, or if that is 0 a device. */
NDGPU_API ndgpu_status ndgpu_resources(const ndgpu_kernel* kernel, int capability,
                                       const char* device, ndgpu_dtype dtype,
                                       ndgpu_kernel_resources* result);

/* The functions of catalog.h. Every parameter is needed, and what stands for none is given beside
 * its kind. A list is a pointer, then a count. The result comes last; for several arrays it is room
 * for `capacity` of them, and where to store how many there are. */
#define NDGPU_C_Array(name) const ndgpu_array* name
#define NDGPU_C_Indices(name) const ndgpu_array* name
#define NDGPU_C_MaybeArray(name) const ndgpu_array* name     /* NULL */
#define NDGPU_C_MaybeHostArray(name) const ndgpu_array* name /* NULL */
#define NDGPU_C_Arrays(name) ndgpu_array *const *name, int name##_count
#define NDGPU_C_Value(name) ndgpu_operand name
#define NDGPU_C_MaybeValue(name) ndgpu_operand name /* ndgpu_none() */
#define NDGPU_C_Int(name) int64_t name
#define NDGPU_C_MaybeInt(name) int64_t name /* NDGPU_OPEN */
#define NDGPU_C_Real(name) double name
#define NDGPU_C_Bool(name) bool name
#define NDGPU_C_Text(name) const char* name /* "" */
#define NDGPU_C_Dims(name) const int64_t *name, int name##_count
#define NDGPU_C_Axes(name) const int64_t *name, int name##_count /* NULL, 0 */
#define NDGPU_C_DType(name) ndgpu_dtype name                     /* NDGPU_INFER */
#define NDGPU_C_Device(name) const char* name                    /* NULL */
#define NDGPU_C_Generator(name) ndgpu_generator* name
#define NDGPU_C_RESULT_Array , ndgpu_array** result
#define NDGPU_C_RESULT_Arrays , ndgpu_array **results, int capacity, int *count
#define NDGPU_C_RESULT_bool , bool* result
#define NDGPU_C_RESULT_void
#define NDGPU_REQUIRED(kind, name) NDGPU_C_##kind(name)
#define NDGPU_OPTIONAL(kind, name, value) NDGPU_C_##kind(name)
#define NDGPU_FUNCTION(Result, name, ...) \
  NDGPU_API ndgpu_status ndgpu_##name(NDGPU_PARAMETERS(__VA_ARGS__) NDGPU_C_RESULT_##Result);
#include "ndgpu/catalog.h"

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
