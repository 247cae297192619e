// The array: a shared handle to a strided view of a storage on one device.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "ndgpu/device.hpp"
#include "ndgpu/index.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

struct Storage;
class IndexedArray;
class Operand;

enum class Mutability : std::uint8_t {
  writable,
  /// A view that must not be written through, such as a broadcast.
  read_only,
  /// A 0-d result that never changes, as a NumPy scalar. `+=` rebinds the handle.
  value,
};

/// Copying an `Array` makes another handle to the same elements; `copy()` copies them.
class NDGPU_API Array {
 public:
  /// For the library's own use: takes over one reference to `storage`.
  Array(Storage* storage, Layout&& layout, DType dtype, Mutability mutability) noexcept
      : storage_(storage), layout_(std::move(layout)), dtype_(dtype), mutability_(mutability) {}
  /// For the library's own use: another view of `base`'s storage.
  Array(const Array& base, Layout layout, Mutability mutability);
  Array(const Array& other);
  Array(Array&& other) noexcept
      : Array(std::exchange(other.storage_, nullptr), std::move(other.layout_), other.dtype_,
              other.mutability_) {}
  ~Array();

  /// `a = b` rebinds the handle `a`.
  Array& operator=(Array other) & noexcept;
  /// `a(Slice{1, 3}) = b` writes the elements.
  void operator=(const Operand& source) &&;  // NOLINT(misc-unconventional-assign-operator)

  DType dtype() const { return dtype_; }
  const Dims& shape() const& { return layout_.shape; }
  const Layout& layout() const& { return layout_; }
  /// Those of a temporary are copies, so that no reference to them dangles.
  Dims shape() const&& { return layout_.shape; }
  Layout layout() const&& { return layout_; }
  int ndim() const { return layout_.rank(); }
  std::int64_t size() const { return layout_.size(); }
  std::int64_t nbytes() const { return size() * itemsize(dtype_); }
  Device device() const;
  /// Whether the elements lie one after another in C order.
  bool is_contiguous() const;
  Mutability mutability() const { return mutability_; }
  /// Throws if the array was moved from, as does every operation on its elements.
  Storage* storage() const {
    if (storage_ == nullptr) throw_moved_from();
    return storage_;
  }

  /// NumPy's indexing: a view; an immutable value if every axis gets an integer; or a copy if an
  /// index is an array. The result is const because assigning to a copy would lose the write.
  const Array index(std::span<const Index> indices) const;
  /// As `index` without arrays, but a single element is a 0-d view too, and so can be assigned to.
  Array view(std::span<const Index> indices) const;
  /// As `index`, and `a(i) = b` and `a(i) += b` write to `a` whatever the indices are.
  template <detail::IndexType... Indices>
  auto operator()(const Indices&... indices) const {
    using Result = std::conditional_t<detail::selects_view<Indices...>, Array, IndexedArray>;
    const std::array<Index, sizeof...(Indices)> key{Index(indices)...};
    if constexpr (std::same_as<Result, Array>) {
      return view(key);
    } else {
      return Result(*this, key);
    }
  }
#if __cpp_multidimensional_subscript  // nvcc stops at C++20, so its files use parentheses.
  template <detail::IndexType... Indices>
  auto operator[](const Indices&... indices) const {
    return (*this)(indices...);
  }
#endif
  template <detail::IndexType... Indices>
  Array at(const Indices&... indices) const {
    return view(std::array<Index, sizeof...(Indices)>{Index(indices)...});
  }

  /// In C order.
  Array copy() const;
  /// Always a copy, with its axes nested in memory as these are.
  Array astype(DType dtype) const;
  /// A copy on `target`, or this array if it is there already.
  Array to_device(Device target) const;

  /// Waits for the elements, and writes `nbytes()` of them to `destination` in C order.
  void copy_to_host(void* destination) const;
  /// Throws unless `T` is the type of the elements.
  template <detail::ElementType T>
  void copy_to_host(T* destination) const {
    detail::check_pointee_dtype("copy_to_host", dtype_of<T>(), dtype_);
    copy_to_host(static_cast<void*>(destination));
  }
  /// The only element.
  Scalar item() const;
  /// As Python's `int` and `float`, it throws if `T` cannot hold the element's integer part, or if
  /// that is complex and `T` is not.
  template <class T>
  T item() const {
    return get_storable_item(dtype_of<std::conditional_t<std::floating_point<T>, double, T>>())
        .template as<T>();
  }
  /// The elements in C order, cast to `T`.
  template <class T>
  std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      const auto bytes = astype(bool_).to_vector<std::uint8_t>();
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(static_cast<std::size_t>(size()));
      (dtype_ == dtype_of<T>() ? *this : astype(dtype_of<T>())).copy_to_host(values.data());
      return values;
    }
  }

 private:
  [[noreturn, gnu::cold]] static void throw_moved_from();
  Scalar get_storable_item(DType dtype) const;

  Storage* storage_;
  Layout layout_;
  DType dtype_;
  Mutability mutability_;
};

/// A function argument that is an array or a host scalar. It refers to the array, so it is for
/// passing, not for keeping.
class Operand {
 public:
  Operand(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& scalar) : scalar_(scalar) {}
  /// `{2}` is a list, not the scalar 2; use `asarray`.
  template <std::convertible_to<Scalar> T>
  Operand(std::initializer_list<T> list) = delete;

  /// Null for a scalar.
  const Array* array() const { return array_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_;
};

using BinaryFunction = Array (*)(const Operand&, const Operand&, const Array*);

/// The result of `a[indices]` where that may be a copy. Assigning to the expression writes to `a`,
/// as Python's `__setitem__` does. Once it has a name, it behaves as any other `Array`.
class NDGPU_API IndexedArray : public Array {
 public:
  IndexedArray(const Array& base, std::span<const Index> indices);
  IndexedArray(const IndexedArray& other) : Array(other) {}
  IndexedArray(IndexedArray&& other) noexcept : Array(std::move(other)) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method, bugprone-unhandled-self-assignment)
  IndexedArray& operator=(Array other) & noexcept;
  IndexedArray& operator=(const IndexedArray& other) & { return *this = Array(other); }
  void operator=(const Operand& source) &&;  // NOLINT(misc-unconventional-assign-operator)
  // NOLINTEND(bugprone-derived-method-shadowing-base-method, bugprone-unhandled-self-assignment)
  /// `a[indices] op= operand`, where `function` is `op`.
  void update(BinaryFunction function, const Operand& operand) &&;

 private:
  struct Target {
    Array base;
    std::vector<Index> indices;
  };
  /// Null for a view, and for a copy of this handle.
  std::unique_ptr<const Target> target_;
};

/// Launches the work that these arrays need, without waiting for it.
NDGPU_API void eval(std::span<const Array* const> arrays);
template <std::derived_from<Array>... Arrays>
void eval(const Arrays&... arrays) {
  eval(std::array<const Array*, sizeof...(Arrays)>{&arrays...});
}

/// What NumPy's `str` gives; `<<` prints the same.
NDGPU_API std::string array_str(const Array& array);
/// What NumPy's `repr` gives.
NDGPU_API std::string array_repr(const Array& array);
NDGPU_API std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace ndgpu
