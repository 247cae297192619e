// The real and imaginary parts of an array.
#include "ops/complex_parts.hpp"

#include "ops/map.hpp"

namespace ndgpu::ops {

Array get_complex_part(Op op, const Array& x) {
  if (op == Op::real && !is_complex(x.dtype())) return x;
  if (is_complex(x.dtype()) && x.mutability() != Mutability::value) {
    Layout layout = x.layout();
    for (int64_t& stride : layout.strides) stride *= 2;
    layout.offset = 2 * layout.offset + (op == Op::imag ? 1 : 0);
    return hold(*x.storage(), std::move(layout), part_of(x.dtype()), x.mutability());
  }
  Array part =
      record_map(row_of(op).name, x.device(), op, x.dtype(), std::array{Operand(x)}, nullptr);
  if (x.mutability() == Mutability::value) return part;
  return {part, part.layout(), Mutability::read_only};
}

}  // namespace ndgpu::ops
