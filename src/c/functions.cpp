// The C interface to the array functions.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

namespace {

nd::Index to_index(const ndgpu_index& index) {
  const auto bound = [](int64_t value) {
    return value == NDGPU_OPEN ? std::nullopt : std::optional(value);
  };
  switch (index.kind) {
    case NDGPU_SLICE: return nd::Slice{bound(index.start), bound(index.stop), bound(index.step)};
    case NDGPU_AT: return index.start;
    case NDGPU_ELLIPSIS: return nd::ellipsis;
    case NDGPU_NEWAXIS: return nd::newaxis;
    case NDGPU_ARRAY: return to_array(index.array);
  }
  throw BadArgument{"an index has no valid kind"};
}

std::vector<nd::Index> to_indices(const ndgpu_index* indices, int count) {
  std::vector<nd::Index> list;
  for (const ndgpu_index& index : to_span(indices, count)) list.push_back(to_index(index));
  return list;
}

nd::ReduceOptions to_options(const ndgpu_reduce_options* options) {
  if (options == nullptr) return {};
  return {to_axes(options->axes, options->axis_count),
          options->keepdims,
          to_maybe_dtype(options->dtype),
          options->correction,
          nullptr,
          options->where != nullptr ? &to_array(options->where) : nullptr,
          options->initial.kind != NDGPU_OPERAND_NONE ? std::optional(to_scalar(options->initial))
                                                      : std::nullopt};
}

}  // namespace

ndgpu_status ndgpu_asarray(const void* data, const int64_t* shape, int ndim, ndgpu_dtype dtype,
                           const char* device, ndgpu_array** result) {
  return produce(__func__, result, [&] {
    const nd::Dims extents = to_dims(shape, ndim);
    if (!std::ranges::contains(extents, 0)) required(static_cast<const char*>(data));
    return nd::asarray(data, extents, to_dtype(dtype), to_device(device));
  });
}

ndgpu_status ndgpu_full(const int64_t* shape, int ndim, ndgpu_operand value, ndgpu_dtype dtype,
                        const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(
      nd::full(to_dims(shape, ndim), to_operand(value), to_maybe_dtype(dtype), to_device(device)));
}

ndgpu_status ndgpu_full_like(const ndgpu_array* model, ndgpu_operand value, ndgpu_dtype dtype,
                             const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(
      nd::full_like(to_array(model), to_operand(value), to_maybe_dtype(dtype), to_device(device)));
}

#define NDGPU_ROW(name, value)                                                                     \
  ndgpu_status ndgpu_##name(const int64_t* shape, int ndim, ndgpu_dtype dtype, const char* device, \
                            ndgpu_array** result) {                                                \
    NDGPU_PRODUCE(nd::name(to_dims(shape, ndim), to_maybe_dtype(dtype), to_device(device)));       \
  }                                                                                                \
  ndgpu_status ndgpu_##name##_like(const ndgpu_array* model, ndgpu_dtype dtype,                    \
                                   const char* device, ndgpu_array** result) {                     \
    NDGPU_PRODUCE(nd::name##_like(to_array(model), to_maybe_dtype(dtype), to_device(device)));     \
  }
NDGPU_FILLS(NDGPU_ROW)
#undef NDGPU_ROW

ndgpu_status ndgpu_arange(ndgpu_operand start, ndgpu_operand stop, ndgpu_operand step,
                          ndgpu_dtype dtype, const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::arange(to_scalar(start), to_scalar(stop), to_scalar(step),
                           to_maybe_dtype(dtype), to_device(device)));
}

ndgpu_status ndgpu_linspace(ndgpu_operand start, ndgpu_operand stop, int64_t num, bool endpoint,
                            ndgpu_dtype dtype, const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::linspace(to_scalar(start), to_scalar(stop), num, endpoint,
                             to_maybe_dtype(dtype), to_device(device)));
}

ndgpu_status ndgpu_eye(int64_t rows, int64_t columns, int64_t k, ndgpu_dtype dtype,
                       const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::eye(rows, columns, k, to_maybe_dtype(dtype), to_device(device)));
}

ndgpu_status ndgpu_copy(const ndgpu_array* x, ndgpu_array** result) {
  NDGPU_PRODUCE(to_array(x).copy());
}

ndgpu_status ndgpu_astype(const ndgpu_array* x, ndgpu_dtype dtype, ndgpu_array** result) {
  NDGPU_PRODUCE(to_array(x).astype(to_dtype(dtype)));
}

ndgpu_status ndgpu_to_device(const ndgpu_array* x, const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(to_array(x).to_device(device == nullptr ? nd::default_device() : device));
}

ndgpu_status ndgpu_copy_to_host(const ndgpu_array* x, void* destination, int64_t bytes) {
  return guard(__func__, [&] {
    const int64_t needed = to_array(x).nbytes();
    if (bytes < needed)
      nd::fail(nd::ErrorKind::value, "copy_to_host: the array has ", needed,
               " bytes, and there is room for ", bytes);
    if (needed > 0) to_array(x).copy_to_host(&required(static_cast<char*>(destination)));
  });
}

ndgpu_status ndgpu_assign(ndgpu_array* destination, ndgpu_operand source) {
  NDGPU_GUARD(nd::assign(to_array(destination), to_operand(source)));
}

ndgpu_status ndgpu_assign_where(ndgpu_array* destination, const ndgpu_array* mask,
                                ndgpu_operand value) {
  NDGPU_GUARD(nd::assign_where(to_array(destination), to_array(mask), to_operand(value)));
}

ndgpu_status ndgpu_load(const char* path, const char* device, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::load(&required(path), to_device(device)));
}

ndgpu_status ndgpu_save(const char* path, const ndgpu_array* x) {
  NDGPU_GUARD(nd::save(&required(path), to_array(x)));
}

ndgpu_status ndgpu_view(const ndgpu_array* x, const ndgpu_index* indices, int count,
                        ndgpu_array** result) {
  NDGPU_PRODUCE(to_array(x).view(to_indices(indices, count)));
}

ndgpu_status ndgpu_get_at(const ndgpu_array* x, const ndgpu_index* indices, int count,
                          ndgpu_array** result) {
  NDGPU_PRODUCE(to_array(x).index(to_indices(indices, count)));
}

ndgpu_status ndgpu_assign_at(ndgpu_array* x, const ndgpu_index* indices, int count,
                             ndgpu_operand source) {
  NDGPU_GUARD(nd::assign_at(to_array(x), to_indices(indices, count), to_operand(source)));
}

ndgpu_status ndgpu_ufunc_at(const char* ufunc, ndgpu_array* x, const ndgpu_index* indices,
                            int count, ndgpu_operand source) {
  NDGPU_GUARD(
      nd::ufunc_at(&required(ufunc), to_array(x), to_indices(indices, count), to_operand(source)));
}

ndgpu_status ndgpu_reshape(const ndgpu_array* x, const int64_t* shape, int ndim,
                           ndgpu_array** result) {
  NDGPU_PRODUCE(nd::reshape(to_array(x), to_dims(shape, ndim)));
}

ndgpu_status ndgpu_broadcast_to(const ndgpu_array* x, const int64_t* shape, int ndim,
                                ndgpu_array** result) {
  NDGPU_PRODUCE(nd::broadcast_to(to_array(x), to_dims(shape, ndim)));
}

ndgpu_status ndgpu_permute_dims(const ndgpu_array* x, const int64_t* axes, int count,
                                ndgpu_array** result) {
  NDGPU_PRODUCE(nd::permute_dims(to_array(x), to_dims(axes, count)));
}

ndgpu_status ndgpu_expand_dims(const ndgpu_array* x, const int64_t* axes, int count,
                               ndgpu_array** result) {
  NDGPU_PRODUCE(nd::expand_dims(to_array(x), to_dims(axes, count)));
}

ndgpu_status ndgpu_squeeze(const ndgpu_array* x, const int64_t* axes, int count,
                           ndgpu_array** result) {
  NDGPU_PRODUCE(nd::squeeze(to_array(x), to_axes(axes, count)));
}

ndgpu_status ndgpu_transpose(const ndgpu_array* x, ndgpu_array** result) {
  NDGPU_PRODUCE(nd::transpose(to_array(x)));
}

ndgpu_status ndgpu_swapaxes(const ndgpu_array* x, int64_t first, int64_t second,
                            ndgpu_array** result) {
  NDGPU_PRODUCE(nd::swapaxes(to_array(x), first, second));
}

#define NDGPU_ROW(name, rule, cost)                                     \
  ndgpu_status ndgpu_##name(ndgpu_operand x, ndgpu_array** result) {    \
    NDGPU_PRODUCE(nd::name(to_operand(x)));                             \
  }                                                                     \
  ndgpu_status ndgpu_##name##_into(ndgpu_operand x, ndgpu_array* out) { \
    NDGPU_GUARD(nd::name(to_operand(x), &to_array(out)));               \
  }
NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW

#define NDGPU_ROW(name, rule, cost)                                                        \
  ndgpu_status ndgpu_##name(ndgpu_operand x1, ndgpu_operand x2, ndgpu_array** result) {    \
    NDGPU_PRODUCE(nd::name(to_operand(x1), to_operand(x2)));                               \
  }                                                                                        \
  ndgpu_status ndgpu_##name##_into(ndgpu_operand x1, ndgpu_operand x2, ndgpu_array* out) { \
    NDGPU_GUARD(nd::name(to_operand(x1), to_operand(x2), &to_array(out)));                 \
  }
NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW

ndgpu_status ndgpu_where(ndgpu_operand condition, ndgpu_operand x1, ndgpu_operand x2,
                         ndgpu_array** result) {
  NDGPU_PRODUCE(nd::where(to_operand(condition), to_operand(x1), to_operand(x2)));
}

ndgpu_status ndgpu_clip(ndgpu_operand x, ndgpu_operand min, ndgpu_operand max,
                        ndgpu_array** result) {
  NDGPU_PRODUCE(nd::clip(to_operand(x), to_maybe_operand(min), to_maybe_operand(max)));
}

#define NDGPU_ROW(name)                                                                \
  ndgpu_status ndgpu_##name(const ndgpu_array* x, const ndgpu_reduce_options* options, \
                            ndgpu_array** result) {                                    \
    NDGPU_PRODUCE(nd::name(to_array(x), to_options(options)));                         \
  }
NDGPU_REDUCTIONS(NDGPU_ROW)
#undef NDGPU_ROW
