// Stathopoulos and Wu's SVQB, 2002: the eigenvectors of the Gram matrix are the right vectors. It
// is formed in double precision, where it loses 1e-16 times the square of the condition number.
// That is nothing to single precision, and for double a second pass takes it away.
#include "ops/gram_svd.hpp"

#include "ops/compose.hpp"

namespace ndgpu::ops {
namespace {

constexpr double worst_condition = 3e4;

Array adjoint(const Array& x) { return conjugated(transpose(x)); }

bool beats_solver(const Array& a, DType dtype) {
  if (a.ndim() != 2 || a.size() == 0 || !a.device().has_float64()) return false;
  const int64_t rows = a.shape()[0];
  if (rows >= std::max<int64_t>(4096, 16 * a.shape()[1])) return true;
  // Unless it rotates, cuSOLVER's SVD takes several times as long as its `eigh`. The second pass
  // for double precision ends in the SVD of a square, so it gains nothing here.
  Engine& engine = a.device().engine();
  if (engine.is_cpu() || needs_float64(dtype)) return false;
  const library::Solver* solver = engine.libraries().solver();
  return solver != nullptr && !solver->rotates(rows);
}

/// Nothing unless the condition number is below `worst`.
std::optional<Arrays> one_pass(const Array& a, double worst = worst_condition) {
  const Array gram = matmul(adjoint(a), a);
  // A matrix of zeros is refused below.
  const Arrays eigen = linalg_eigh(where(all(isfinite(gram)), gram, 0));
  const std::vector<double> squares = eigen[0].to_vector<double>();
  if (!(squares.front() > std::max(squares.back() / (worst * worst), 1e-200))) return {};
  const Array values = sqrt(flip(eigen[0]));
  const Array right = flip(eigen[1], 1);
  return Arrays{matmul(a, right / values), values, adjoint(right)};
}

Array right_factor(const Arrays& parts) { return expand_dims(parts[1], {1}) * parts[2]; }

}  // namespace

std::optional<Arrays> gram_svd(const Array& a, DType dtype, DType solver_dtype, bool vectors) {
  if (!beats_solver(a, dtype)) return {};
  // The loss falls on the least values and on U, and a solver in single precision has few digits of
  // the former.
  const double worst = vectors || needs_float64(solver_dtype) ? worst_condition : 1e7;
  std::optional<Arrays> parts = one_pass(as(a, promote_types(dtype, float64)), worst);
  if (parts && needs_float64(dtype)) {
    const std::optional<Arrays> again = one_pass((*parts)[0]);
    if (!again) return {};
    const Arrays small = linalg_svd(matmul(right_factor(*again), right_factor(*parts)));
    parts = Arrays{matmul((*again)[0], small[0]), small[1], small[2]};
  }
  return parts && !vectors ? Arrays{(*parts)[1]} : parts;
}

}  // namespace ndgpu::ops
