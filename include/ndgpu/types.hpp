// The small value types of the interface: dtypes, shapes, layouts, host scalars and errors.
#pragma once

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>

#include "ndgpu/api.h"
#include "ndgpu/tables.h"

namespace ndgpu {

enum class ErrorKind : std::uint8_t {
#define NDGPU_ROW(name, constant) name,
  NDGPU_ERRORS(NDGPU_ROW)
#undef NDGPU_ROW
};

/// What every ndgpu function throws. The message opens with the operation's name.
class NDGPU_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// An `Error` of kind `file`, with the system's reason.
class NDGPU_API FileError : public Error {
 public:
  FileError(const std::string& message, std::error_code code)
      : Error(ErrorKind::file, message), code_(code) {}
  std::error_code code() const { return code_; }

 private:
  std::error_code code_;
};

enum class DType : std::uint8_t {
#define NDGPU_ROW(name, constant, kind, bytes) name,
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
};
using enum DType;

enum class Kind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

namespace detail {
struct DTypeRow {
  Kind kind;
  int bytes;
};
inline constexpr DTypeRow dtype_rows[] = {
#define NDGPU_ROW(name, constant, kind, bytes) {Kind::kind, bytes},
    NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
};
}  // namespace detail

inline constexpr int dtype_count = std::size(detail::dtype_rows);
constexpr Kind kind_of(DType dtype) { return detail::dtype_rows[static_cast<int>(dtype)].kind; }
constexpr int itemsize(DType dtype) { return detail::dtype_rows[static_cast<int>(dtype)].bytes; }
/// NumPy's name, such as "float32" or "bool".
NDGPU_API std::string_view name_of(DType dtype);
NDGPU_API DType promote_types(DType a, DType b);
NDGPU_API std::ostream& operator<<(std::ostream& stream, DType dtype);

/// The dtype that stores a C++ number type.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::same_as<T, bool>) {
    return bool_;
  } else if constexpr (std::signed_integral<T> && sizeof(T) <= 8) {
    return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) <= 8) {
    return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    static_assert(std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>);
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}

namespace detail {

/// An integer type of at most 64 bits, other than `bool`.
template <class T>
concept IntegerType = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

/// A number type that a dtype stores, other than the character types, which stand for raw bytes.
template <class T>
concept ElementType = std::same_as<T, bool> || (IntegerType<T> && sizeof(T) > 1) ||
                      std::same_as<T, float> || std::same_as<T, double> ||
                      std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

[[noreturn]] NDGPU_API void throw_integer_overflow(std::uint64_t value);
/// Throws unless memory that is declared as `pointee` holds elements of `dtype` bit for bit.
NDGPU_API void check_pointee_dtype(std::string_view operation, DType pointee, DType dtype);

}  // namespace detail

/// An extent, an axis or an index. Unlike `int64_t`, it does not convert from `bool` or floating
/// point, and it throws for an unsigned value that would wrap to a negative one.
class Integer {
 public:
  template <class T>
    requires detail::IntegerType<T> || (std::is_enum_v<T> && std::convertible_to<T, std::int64_t>)
  constexpr Integer(T value) : value_(static_cast<std::int64_t>(value)) {
    if constexpr (std::is_unsigned_v<T> && sizeof(T) == 8) {
      if (value_ < 0) detail::throw_integer_overflow(value);
    }
  }
  constexpr operator std::int64_t() const { return value_; }

 private:
  std::int64_t value_;
};

/// A `bool` that does not convert from a number or a pointer.
class Flag {
 public:
  Flag() = default;
  constexpr Flag(std::same_as<bool> auto value) : value_(value) {}
  constexpr operator bool() const { return value_; }

 private:
  bool value_ = false;
};

/// What a kernel of your own is written in.
enum class Language : std::uint8_t {
#define NDGPU_ROW(name, constant) name,
  NDGPU_LANGUAGES(NDGPU_ROW)
#undef NDGPU_ROW
};

/// How unified memory is going to be used.
enum class Advice : std::uint8_t {
#define NDGPU_ROW(name, constant) name,
  NDGPU_ADVICE(NDGPU_ROW)
#undef NDGPU_ROW
};

inline constexpr int max_rank = 64;

/// Up to `max_rank` extents, strides or axes. The usual ranks need no allocation.
class NDGPU_API Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<Integer> values) {
    for (const Integer value : values) push_back(value);
  }
  explicit Dims(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  static Dims filled(int count, std::int64_t value) {
    Dims dims;
    while (dims.size_ < count) dims.push_back(value);
    return dims;
  }
  Dims(const Dims& other) : size_(other.size_), local_(other.local_) {
    if (other.heap_ != nullptr) spill(other.heap_);
  }
  Dims(Dims&& other) noexcept
      : size_(other.size_), heap_(std::exchange(other.heap_, nullptr)), local_(other.local_) {
    if (heap_ != nullptr) other.size_ = local_capacity;
  }
  Dims& operator=(const Dims& other) { return *this = Dims(other); }
  Dims& operator=(Dims&& other) noexcept {
    std::swap(size_, other.size_);
    std::swap(heap_, other.heap_);
    std::swap(local_, other.local_);
    return *this;
  }
  ~Dims() { delete[] heap_; }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* begin() { return heap_ != nullptr ? heap_ : local_.values; }
  const std::int64_t* begin() const { return heap_ != nullptr ? heap_ : local_.values; }
  std::int64_t* end() { return begin() + size_; }
  const std::int64_t* end() const { return begin() + size_; }
  /// A negative `index` counts from the end, and one that is out of range throws.
  std::int64_t& operator[](std::int64_t index) { return begin()[normalize_index(index)]; }
  std::int64_t operator[](std::int64_t index) const { return begin()[normalize_index(index)]; }
  void operator[](std::floating_point auto index) const = delete;
  std::int64_t& back() { return (*this)[-1]; }
  std::int64_t back() const { return (*this)[-1]; }
  void push_back(std::int64_t value) {
    if (size_ >= local_capacity) make_room();
    begin()[size_++] = value;
  }
  bool operator==(const Dims& other) const {
    if (size_ != other.size_) return false;
    if (size_ > local_capacity) [[unlikely]]
      return std::equal(heap_, heap_ + size_, other.heap_);
    const auto differs = [&](int i) { return local_.values[i] ^ other.local_.values[i]; };
    return (differs(0) | differs(1) | differs(2) | differs(3)) == 0;
  }

 private:
  static constexpr int local_capacity = 4;
  struct Local {
    std::int64_t values[local_capacity];
  };
  std::int64_t normalize_index(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) < static_cast<std::uint32_t>(size_)) [[likely]]
      return index;
    if (index >= 0 || index < -size_) throw_index_error(index);
    return index + size_;
  }
  [[noreturn, gnu::cold]] void throw_index_error(std::int64_t index) const;
  void spill(const std::int64_t* values);
  void make_room();

  int size_ = 0;
  std::int64_t* heap_ = nullptr;
  /// Zero past `size_`. Once there is a `heap_`, unused.
  Local local_{};
};

/// Prints as a Python tuple: `(3,)`, `(3, 4)`.
NDGPU_API std::ostream& operator<<(std::ostream& stream, const Dims& dims);

/// Where an array's elements lie in its storage. Strides and offset count elements, not bytes.
struct Layout {
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;

  int rank() const { return shape.size(); }
  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return count;
  }
  bool operator==(const Layout&) const = default;
};

/// A number on the host. It promotes as a Python scalar does, taking the dtype of the array it
/// meets, unless `typed` gives it a dtype of its own as a NumPy scalar has.
class Scalar {
 public:
  Scalar() = default;
  template <std::integral T>
    requires(sizeof(T) <= 8)
  Scalar(T value)
      : kind_(std::same_as<T, bool> ? Kind::boolean : Kind::signed_integer),
        bits_(static_cast<std::uint64_t>(value)),
        value_(static_cast<double>(value)) {}
  template <std::floating_point T>
  Scalar(T value) : kind_(Kind::real), value_(static_cast<double>(value)) {}
  template <class T>
  Scalar(std::complex<T> value) : kind_(Kind::complex), value_(value) {}

  /// An integer that no 64-bit type holds, known by its nearest double.
  static Scalar huge_integer(double value) {
    Scalar scalar(0);
    scalar.huge_ = true;
    scalar.value_ = value;
    return scalar;
  }
  Scalar typed(DType dtype) const {
    Scalar scalar = *this;
    scalar.dtype_ = dtype;
    return scalar;
  }

  /// Every integer reports `Kind::signed_integer`.
  Kind kind() const { return kind_; }
  std::optional<DType> dtype() const { return dtype_; }
  bool is_huge() const { return huge_; }
  /// An integer's or a boolean's value, modulo 2^64.
  std::uint64_t bits() const { return bits_; }
  double real() const { return value_.real(); }
  double imag() const { return value_.imag(); }

  template <class T>
  T as() const {
    if constexpr (std::same_as<T, bool>) {
      return value_ != 0.0;
    } else if constexpr (std::integral<T>) {
      return kind_ < Kind::real ? static_cast<T>(bits_) : static_cast<T>(real());
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(real());
    } else {
      return static_cast<T>(value_);
    }
  }

 private:
  Kind kind_ = Kind::boolean;
  bool huge_ = false;
  std::optional<DType> dtype_;
  std::uint64_t bits_ = 0;
  std::complex<double> value_;
};

}  // namespace ndgpu
