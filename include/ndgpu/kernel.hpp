// Kernels of your own, which docs/kernels.md explains. Each is a shared handle that any thread may
// use, and compiles when it first meets a device and dtypes.
#pragma once

#include <memory>

#include "ndgpu/functions.hpp"

namespace ndgpu {

/// An array, a number, or a generator. It refers to what it is made from, so it is for passing.
class KernelArgument : public Operand {
 public:
  using Operand::Operand;
  KernelArgument(const Operand& operand) : Operand(operand) {}
  KernelArgument(Generator& generator) : Operand(0), generator_(&generator) {}
  Generator* generator() const { return generator_; }

 private:
  Generator* generator_ = nullptr;
};

/// Each extent has up to three axes, x first. Give `size` or `grid`; with neither, there is a work
/// item for each element of the first array.
struct Launch {
  /// Work items in all, which are rounded up to whole blocks.
  Dims size{};
  /// Blocks.
  Dims grid{};
  /// Work items in a block. Without it, one is chosen by occupancy.
  Dims block{};
  /// The bytes of `extern __shared__` memory, for CUDA C++ and PTX.
  std::int64_t shared_bytes = 0;
};

class KernelDefinition;

class NDGPU_API Kernel {
 public:
  /// `name` picks one of several kernels in the source. `options` go to the compiler.
  explicit Kernel(std::string_view source, std::string_view name = {},
                  Language language = Language::portable, std::vector<std::string> options = {});

  const std::string& name() const;
  /// Launches it on the device of its arrays, after the pending work that it depends on.
  void launch(std::span<const KernelArgument> arguments, const Launch& launch = {}) const;
  void operator()(std::initializer_list<KernelArgument> arguments, const Launch& how = {}) const {
    launch(arguments, how);
  }
  /// For the library's own use.
  KernelDefinition& definition() const { return *definition_; }

 private:
  std::shared_ptr<KernelDefinition> definition_;
};

/// Statements that compute each element of the outputs from those of the inputs, which broadcast.
class NDGPU_API ElementwiseKernel {
 public:
  /// Such as ("T x, T y", "T z", "z = x * x + y").
  ElementwiseKernel(std::string_view in_params, std::string_view out_params,
                    std::string_view operation, std::string_view name = "elementwise",
                    std::string_view preamble = {});

  /// The inputs, then either all of the outputs or none. Without arrays, `shape` gives the shape.
  Arrays call(std::span<const Operand> operands, const std::optional<Dims>& shape = {}) const;
  /// The first result.
  Array operator()(std::initializer_list<Operand> operands) const { return call(operands).front(); }

 private:
  friend class ReductionKernel;
  friend class ScanKernel;
  class Definition;
  std::shared_ptr<Definition> definition_;
};

/// Combines a term for each element, in any order. Each expression is C.
class NDGPU_API ReductionKernel {
 public:
  /// Such as ("T x", "T y", "x * x", "a + b", "y = sqrt(a)", 0).
  ReductionKernel(std::string_view in_params, std::string_view out_param, std::string_view map_expr,
                  std::string_view reduce_expr, std::string_view post_map_expr,
                  const Scalar& identity, std::string_view name = "reduction",
                  std::string_view preamble = {});

  Array call(std::span<const Operand> inputs, const Axes& axis = {}, bool keepdims = false) const;
  Array operator()(std::initializer_list<Operand> inputs, const Axes& axis = {},
                   bool keepdims = false) const {
    return call(inputs, axis, keepdims);
  }

 private:
  ElementwiseKernel terms_;
  std::string reduce_expr_;
  std::string post_map_expr_;
  Scalar identity_;
};

/// The running totals of a term for each element. `a` always comes before `b`.
class NDGPU_API ScanKernel {
 public:
  /// Such as ("T x", "T y", "x", "b != 0 ? b : a", 0).
  ScanKernel(std::string_view in_params, std::string_view out_param, std::string_view map_expr,
             std::string_view scan_expr, const Scalar& identity, std::string_view name = "scan",
             std::string_view preamble = {});

  Array call(std::span<const Operand> inputs, std::int64_t axis = -1) const;
  Array operator()(std::initializer_list<Operand> inputs, std::int64_t axis = -1) const {
    return call(inputs, axis);
  }

 private:
  ElementwiseKernel terms_;
  std::string scan_expr_;
  Scalar identity_;
};

}  // namespace ndgpu
