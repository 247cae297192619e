// The array functions, under their Python names and with NumPy's meaning.
#pragma once

#include <string>

#include "ndgpu/array.hpp"
#include "ndgpu/generator.hpp"

namespace ndgpu {

// Creation. A dtype left out is inferred as NumPy infers it; a device left out is the default
// device, or for the `_like` functions the model's.

using MaybeDType = std::optional<DType>;
using MaybeDevice = std::optional<Device>;
inline Device or_default(MaybeDevice device) { return device ? *device : default_device(); }

/// Copies C-ordered host memory.
NDGPU_API Array asarray(const void* data, const Dims& shape, DType dtype, MaybeDevice device = {});
/// Throws unless `dtype` is that of `T`: it describes the memory, and casts nothing.
template <detail::ElementType T>
Array asarray(const T* data, const Dims& shape, DType dtype, MaybeDevice device = {}) {
  detail::check_pointee_dtype("asarray", dtype_of<T>(), dtype);
  return asarray(static_cast<const void*>(data), shape, dtype, device);
}
/// Copies indices from the host. Unlike those computed on a device, they are checked by the call
/// that uses them.
NDGPU_API Array as_indices(const std::int64_t* data, const Dims& shape, MaybeDevice device = {});
/// A writable 0-d array.
NDGPU_API Array asarray(const Scalar& value, MaybeDType dtype = {}, MaybeDevice device = {});
template <class T>
Array asarray(std::initializer_list<T> values, MaybeDevice device = {}) {
  return asarray(values.begin(), {std::ssize(values)}, dtype_of<T>(), device);
}
template <class T>
Array asarray(const std::vector<T>& values, MaybeDevice device = {}) {
  return asarray(values.data(), {std::ssize(values)}, dtype_of<T>(), device);
}
inline Array asarray(const std::vector<bool>& values, MaybeDevice device = {}) {
  const std::vector<std::uint8_t> bytes(values.begin(), values.end());
  return asarray(bytes.data(), {std::ssize(bytes)}, bool_, device);
}

NDGPU_API Array full(const Dims& shape, const Operand& value, MaybeDType dtype = {},
                     MaybeDevice device = {});
NDGPU_API Array full_like(const Array& model, const Operand& value, MaybeDType dtype = {},
                          MaybeDevice device = {});

/// `zeros`, `ones` and `empty`, each with its `_like` form.
/// `empty` holds zeros, which cost nothing if they are overwritten before use.
#define NDGPU_ROW(name, value)                                                             \
  NDGPU_API Array name(const Dims& shape, MaybeDType dtype = {}, MaybeDevice device = {}); \
  NDGPU_API Array name##_like(const Array& model, MaybeDType dtype = {}, MaybeDevice device = {});
NDGPU_FILLS(NDGPU_ROW)
#undef NDGPU_ROW

NDGPU_API Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
                       MaybeDType dtype = {}, MaybeDevice device = {});
inline Array arange(const Scalar& stop) { return arange(0, stop); }
NDGPU_API Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num = 50,
                         bool endpoint = true, MaybeDType dtype = {}, MaybeDevice device = {});
NDGPU_API Array eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
                    MaybeDType dtype = {}, MaybeDevice device = {});

// Views.

/// One axis, several, or (left out) all of them.
class Axes {
 public:
  Axes() = default;
  Axes(std::convertible_to<Integer> auto axis) : axes_(Dims{axis}) {}
  Axes(std::initializer_list<Integer> axes) : axes_(Dims(axes)) {}
  Axes(Dims axes) : axes_(std::move(axes)) {}
  const std::optional<Dims>& listed() const { return axes_; }

 private:
  std::optional<Dims> axes_;
};

/// A view where the strides allow one, else a copy. `copy` demands the one or the other.
NDGPU_API Array reshape(const Array& x, const Dims& shape, std::optional<bool> copy = {});
/// The elements in C order, on one axis: a view if they lie so already, else a copy.
NDGPU_API Array ravel(const Array& x);
NDGPU_API Array permute_dims(const Array& x, const Dims& axes);
/// Reverses the axes.
NDGPU_API Array transpose(const Array& x);
NDGPU_API Array swapaxes(const Array& x, std::int64_t first, std::int64_t second);
NDGPU_API Array expand_dims(const Array& x, const Dims& axes);
NDGPU_API Array squeeze(const Array& x, const Axes& axes = {});
/// A read-only view.
NDGPU_API Array broadcast_to(const Array& x, const Dims& shape);
NDGPU_API Dims broadcast_shapes(const Dims& a, const Dims& b);

// Elementwise functions. With `out`, the result is written there and `out` is returned.

#define NDGPU_ROW(name, rule, cost) \
  NDGPU_API Array name(const Operand& x, const Array* out = nullptr);
NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name, rule, cost) \
  NDGPU_API Array name(const Operand& x1, const Operand& x2, const Array* out = nullptr);
NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW

NDGPU_API Array where(const Operand& condition, const Operand& x1, const Operand& x2);
NDGPU_API Array clip(const Operand& x, const std::optional<Operand>& min,
                     const std::optional<Operand>& max, const Array* out = nullptr);
/// `destination[...] = source`: broadcasts, and casts whatever the dtypes.
NDGPU_API void assign(const Array& destination, const Operand& source);
/// `destination[indices] = source`. Where an element is selected twice, the last write wins.
NDGPU_API void assign_at(const Array& destination, std::span<const Index> indices,
                         const Operand& source);
/// NumPy's `ufunc.at`: combines `source` into each selected element, as often as it is selected.
NDGPU_API void ufunc_at(std::string_view ufunc, const Array& destination,
                        std::span<const Index> indices, const Operand& source);
/// `destination[mask] = value`. For a single value it does not wait for the mask.
NDGPU_API void assign_where(const Array& destination, const Array& mask, const Operand& value);
NDGPU_API DType result_type(std::span<const Operand> operands);

// Reductions: `sum(x)`, `sum(x, {.axis = 1, .keepdims = true})`.

struct ReduceOptions {
  Axes axis{};
  Flag keepdims{};
  /// The dtype of the result, for sum, prod, mean, var and std.
  MaybeDType dtype{};
  /// Degrees of freedom taken off the divisor of var and std.
  double correction = 0;
  const Array* out = nullptr;
  /// A mask of the elements to take. With it, min and max need an `initial`.
  const Array* where = nullptr;
  /// One more term, for sum, prod, min and max.
  std::optional<Scalar> initial{};
};

#define NDGPU_ROW(name) NDGPU_API Array name(const Array& x, const ReduceOptions& options = {});
NDGPU_REDUCTIONS(NDGPU_ROW)
#undef NDGPU_ROW

// The rest of the functions are declared from catalog.h.

using Arrays = std::vector<Array>;
using MaybeArray = std::optional<Array>;
using MaybeOperand = std::optional<Operand>;
using MaybeInt = std::optional<std::int64_t>;

#define NDGPU_CPP_Array const Array&
#define NDGPU_CPP_Indices const Array&
#define NDGPU_CPP_MaybeArray const MaybeArray&
#define NDGPU_CPP_MaybeHostArray const MaybeArray&  // Best kept on the CPU, where it is read.
#define NDGPU_CPP_Arrays const Arrays&
#define NDGPU_CPP_Value const Operand&
#define NDGPU_CPP_MaybeValue const MaybeOperand&
#define NDGPU_CPP_Int std::int64_t
#define NDGPU_CPP_MaybeInt MaybeInt
#define NDGPU_CPP_Real double
#define NDGPU_CPP_Bool bool
#define NDGPU_CPP_Text std::string_view
#define NDGPU_CPP_Dims const Dims&
#define NDGPU_CPP_Axes const Axes&
#define NDGPU_CPP_DType MaybeDType
#define NDGPU_CPP_Device MaybeDevice
#define NDGPU_CPP_Generator Generator&
#define NDGPU_NONE \
  {                \
  }
#define NDGPU_REQUIRED(kind, name) NDGPU_CPP_##kind name
#define NDGPU_OPTIONAL(kind, name, value) NDGPU_CPP_##kind name = value
#define NDGPU_FUNCTION(Result, name, ...) NDGPU_API Result name(NDGPU_PARAMETERS(__VA_ARGS__));
#include "ndgpu/catalog.h"
#undef NDGPU_NONE

/// Eigen's `contract`: sums over each pair of an axis of `a` and one of `b`.
inline Array contract(const Array& a, const Array& b,
                      const std::vector<std::array<std::int64_t, 2>>& pairs) {
  std::array<Dims, 2> axes;
  for (const auto& [first, second] : pairs) {
    axes[0].push_back(first);
    axes[1].push_back(second);
  }
  return tensordot(a, b, axes[0], axes[1]);
}

// Files in NumPy's `.npy` format.

NDGPU_API Array load(const std::string& path, MaybeDevice device = {});
/// Adds ".npy" to a path without it. A save that fails leaves any old file whole.
NDGPU_API void save(const std::string& path, const Array& array);

}  // namespace ndgpu
