// The C interface to the functions of the catalogue.
#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

namespace {

nd::Generator& as_lvalue(nd::Generator&& it) { return static_cast<nd::Generator&>(it); }

ndgpu_generator from_generator(const nd::Generator& it) {
  return {it.key(), it.counter(), it.children()};
}

}  // namespace

ndgpu_generator ndgpu_seeded(uint64_t seed) { return from_generator(nd::Generator(seed)); }

ndgpu_status ndgpu_spawn(ndgpu_generator* parent, ndgpu_generator* child) {
  NDGPU_GUARD(required(child) = from_generator(to_generator(parent).spawn()));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDGPU_FROM_Array(name) to_array(name)
#define NDGPU_FROM_Indices(name) to_array(name)
#define NDGPU_FROM_MaybeArray(name) name != nullptr ? nd::MaybeArray(to_array(name)) : std::nullopt
#define NDGPU_FROM_MaybeHostArray NDGPU_FROM_MaybeArray
#define NDGPU_FROM_Arrays(name) to_arrays(name, name##_count)
#define NDGPU_FROM_Value(name) to_operand(name)
#define NDGPU_FROM_MaybeValue(name) to_maybe_operand(name)
#define NDGPU_FROM_Int(name) name
#define NDGPU_FROM_MaybeInt(name) name != NDGPU_OPEN ? nd::MaybeInt(name) : std::nullopt
#define NDGPU_FROM_Real(name) name
#define NDGPU_FROM_Bool(name) name
#define NDGPU_FROM_Text(name) &required(name)
#define NDGPU_FROM_Dims(name) to_dims(name, name##_count)
#define NDGPU_FROM_Axes(name) to_axes(name, name##_count)
#define NDGPU_FROM_DType(name) to_maybe_dtype(name)
#define NDGPU_FROM_Device(name) to_device(name)
#define NDGPU_FROM_Generator(name) as_lvalue(to_generator(name))
#define NDGPU_FROM(kind, name, ...) NDGPU_FROM_##kind(name)

#define NDGPU_RETURN_Array(call) NDGPU_PRODUCE(call)
#define NDGPU_RETURN_Arrays(call) NDGPU_GUARD(hand_over(call, results, capacity, required(count)))
#define NDGPU_RETURN_bool(call) NDGPU_GUARD(required(result) = call)
#define NDGPU_RETURN_void(call) NDGPU_GUARD(call)

#define NDGPU_REQUIRED(kind, name) NDGPU_C_##kind(name)
#define NDGPU_OPTIONAL(kind, name, value) NDGPU_C_##kind(name)
#define NDGPU_FUNCTION(Result, name, ...)                                            \
  ndgpu_status ndgpu_##name(NDGPU_PARAMETERS(__VA_ARGS__) NDGPU_C_RESULT_##Result) { \
    NDGPU_RETURN_##Result(nd::name(NDGPU_EACH(NDGPU_FROM, __VA_ARGS__)));            \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "ndgpu/catalog.h"
