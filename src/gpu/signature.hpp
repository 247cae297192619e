// Reads what a user's kernel takes from its source.
#pragma once

#include <optional>

#include "gpu/tokens.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu::gpu {

enum class Passing : std::uint8_t {
  value,
  /// A contiguous array.
  pointer,
  /// `ARRAY(type, rank)`.
  strided,
  /// Group memory, whose argument is a count of elements.
  local,
  generator,
  /// 64 bits of PTX's, which take an array or an integer.
  word,
};

struct Parameter {
  std::string name;
  /// As the source spells it, without qualifiers.
  std::string type;
  /// Nothing for a dtype parameter, or a type that no array holds.
  std::optional<DType> dtype;
  Passing passing = Passing::value;
  bool constant = false;
  bool restricted = false;
  int rank = 0;

  /// In the portable dialect, one capital letter stands for the dtype of an argument.
  bool is_generic() const { return type.size() == 1 && type[0] >= 'A' && type[0] <= 'Z'; }
  bool takes_array() const { return passing == Passing::pointer || passing == Passing::strided; }
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  /// In the source: where its definition starts, its body's brace, and the end of that body.
  size_t start = 0;
  size_t body = 0;
  size_t end = 0;
};

/// Where each kernel that the source defines lies. Only the one named, or the only one if `name` is
/// empty, has its parameters, and it comes first.
std::vector<Signature> find_kernels(std::string_view source, Language language,
                                    std::string_view name);
/// A list such as "float32 x, T y".
std::vector<Parameter> read_parameters(std::string_view kernel, std::string_view list);
std::optional<DType> dtype_named(std::string_view type);

}  // namespace ndgpu::gpu
