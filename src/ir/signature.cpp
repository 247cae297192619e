// Which operations have a formula in which dtypes.
#include "ir/signature.hpp"

#include "ir/host_formulas.hpp"

namespace ndgpu {
namespace {

template <class Formulas>
bool has(Op op) {
#define NDGPU_ROW(name, rule, cost) \
  if (op == Op::name) return requires { &Formulas::f_##name; };
  NDGPU_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
  return false;
}

}  // namespace

bool has_formula(Op op, DType dtype) {
#define NDGPU_ROW(name, constant, kind, bytes) \
  if (dtype == DType::name) return has<host::Formulas<DType::name>>(op);
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
  return false;
}

}  // namespace ndgpu
