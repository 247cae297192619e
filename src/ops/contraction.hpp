// The one contraction that every product of tensors goes through.
#pragma once

#include "ops/compose.hpp"

namespace ndgpu::ops {

enum class ResultOrder : std::uint8_t { c, fastest };

/// The sums of `a * b` over the axes `summed`, in their common dtype. They have one rank, agree
/// on those axes, and broadcast along the others.
Array contract(std::string_view name, const Array& a, const Array& b, Mask summed,
               ResultOrder order = ResultOrder::c);

}  // namespace ndgpu::ops
