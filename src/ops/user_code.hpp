// What launched kernels and snippets have in common: where they can run, and their compile errors.
#pragma once

#include "gpu/signature.hpp"
#include "runtime/engine.hpp"

namespace ndgpu::ops {

/// Throws unless `name` can stand in a source.
void check_kernel_name(std::string_view name);
/// Throws unless the number is of the dtype's kind or a lower one, and within its range.
void check_argument(std::string_view name, std::string_view parameter, const Scalar& value,
                    DType dtype);
/// The device of the arrays among `operands`, or the default. Throws if that has no compiler.
Engine& compiling_engine(std::string_view name, std::span<const Operand> operands);
/// Such as ", at line 3:" and that line of the source; empty if it has none.
std::string quoted_line(std::string_view source, int64_t number);
/// A failure names the kernel, and quotes the line of `source` that the compiler first names.
std::shared_ptr<GpuFunction> compile_for_user(Engine& engine, const Program& program,
                                              const std::string& name, std::string_view source);

}  // namespace ndgpu::ops
