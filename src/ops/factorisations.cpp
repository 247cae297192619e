// The functions of `linalg` that call a solver library, on stacks of matrices.
#include "ops/factorisations.hpp"

#include <limits>

#include "ops/compose.hpp"
#include "ops/gram_svd.hpp"

namespace ndgpu {
namespace {

using namespace ops;
using library::Solver;

Array transposed(const Array& x) { return swapaxes(x, -1, -2); }

/// From either size, a GPU factorises single-precision matrices in single precision, which is
/// faster.
constexpr int64_t large_matrix_side = 64;
constexpr int64_t large_stack_size = 1 << 19;

enum class Precision : std::uint8_t {
  /// As NumPy: computed in double precision, and rounded to the operands'.
  rounded,
  /// Computed in double precision at any size, and returned so if the device has it.
  unrounded,
};

/// Whether a function waits for the solver's status, to raise an error.
enum class Waiting : std::uint8_t { waits, asynchronous };

/// The operands' device, unless it has no solver, or copying them costs less than its launches.
Device choose_solver_device(const Arrays& operands, Waiting waiting) {
  constexpr int64_t max_host_size = 256;
  const Device home = operands[0].device();
  const Device cpu("cpu");
  const bool is_tiny = std::ranges::all_of(
      operands, [](const Array& operand) { return operand.size() <= max_host_size; });
  // The CPU's BLAS and its solver are one library.
  if (is_tiny && waiting == Waiting::waits && cpu.engine().libraries().blas() != nullptr)
    return cpu;
  return home.engine().libraries().solver() != nullptr ? home : cpu;
}

/// One function's dtypes, its stack's shape, and the device that it runs on.
class Job {
 public:
  Job(std::string_view name, const Arrays& operands, bool square,
      Precision precision = Precision::rounded, Waiting waiting = Waiting::waits)
      : name_(name),
        operand_dtype_(get_linalg_dtype(name, operands)),
        home_(operands[0].device()),
        device_(choose_solver_device(operands, waiting)) {
    const Array& a = operands[0];
    if (a.ndim() < 2 || (square && a.shape().back() != a.shape()[a.ndim() - 2]))
      fail(ErrorKind::linalg, name, ": needs ", square ? "square " : "",
           "matrices, and the array has shape ", a.shape());
    for (const Array& it : operands) {
      const auto batch = common_shape(batch_, subset(it.shape(), 0, it.ndim() - 2));
      if (!batch)
        fail(ErrorKind::value, name, ": the batches of shapes ", a.shape(), " and ", it.shape(),
             " do not broadcast");
      batch_ = *batch;
    }
    rows = a.shape()[a.ndim() - 2];
    columns = a.shape().back();
    const DType wide = promote_types(operand_dtype_, float64);
    const bool is_large = std::min(rows, columns) >= large_matrix_side ||
                          saturating_product(Layout{batch_, {}}.size(),
                                             saturating_product(rows, columns)) >= large_stack_size;
    const bool rounds = precision == Precision::rounded;
    dtype_ = rounds && is_large && device_.is_gpu() ? operand_dtype_ : wide;
    result_dtype_ = rounds ? operand_dtype_ : fit_default(wide, home_);
  }

  DType operand_dtype() const { return operand_dtype_; }
  /// The dtype that the solver computes in.
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  Solver& solver() const { return *device_.engine().libraries().solver(); }
  Dims stacked(const Dims& shape) const { return joined(batch_, shape); }

  /// LAPACK counts its work memory in 32 bits, and does not notice when that overflows.
  void limit_side(int64_t side, int64_t most) const {
    if (side > most && device_.engine().is_cpu()) {
      fail(ErrorKind::value, name_, ": a side of ", side, " is past LAPACK's limit of ", most,
           " for the vectors");
    }
  }

  /// A stack for the solver to fill, or to overwrite.
  Array room(int64_t height, int64_t width, MaybeDType dtype = {}) const {
    return device_.engine().unfilled(layout_of(height, width), dtype.value_or(dtype_));
  }
  Array copy_of(const Array& x) const {
    Layout layout = layout_of(x.shape()[x.ndim() - 2], x.shape().back());
    const Array whole = broadcast_to(x.to_device(device_), layout.shape);
    return record_copy(whole, std::move(layout), dtype_, Mutability::writable);
  }
  /// An operand on the solver's device, in the solver's dtype.
  Array import_operand(const Array& x) const { return as(x.to_device(device_), dtype_); }
  /// A real or complex result, rounded and on the operands' device.
  Array export_result(const Array& x) const {
    const DType dtype =
        is_complex(x.dtype()) ? promote_types(result_dtype_, complex64) : part_of(result_dtype_);
    return as(x, dtype).to_device(home_);
  }
  /// Takes the vectors that are matrices of one column.
  static Array vectors(const Array& x) { return drop_axis(x, x.ndim() - 1, 0); }
  Array identities(int64_t height, int64_t width) const {
    return broadcast_to(eye(height, width, 0, result_dtype_, home_), stacked({height, width}));
  }

  /// Calls one of the solver's methods unless its matrices are empty, and returns its `info`.
  template <class... Parameters, class... Arguments>
  MaybeArray run(void (Solver::*method)(Parameters...), const Array& a,
                 const Arguments&... arguments) const {
    if (a.size() == 0) return {};
    Array info = room(1, 1, int32);
    std::vector<Use> uses;
    const std::tuple given{lend(uses, a), lend(uses, arguments)..., lend(uses, info)};
    device_.engine().launch(
        name_,
        [&solver = solver(), &order = device_.engine().pool().order(), method, given](
            std::span<void* const> handles, auto /*scalars*/) {
          order.use(&solver, true);  // It has scratch memory of its own.
          std::apply([&](const auto&... it) { (solver.*method)(bound(it, handles)...); }, given);
        },
        uses);
    return info;
  }

  /// Waits for the solver. `finite` says which matrices it was given as they are.
  void check(const MaybeArray& info, const char* fault, const MaybeArray& finite = {}) const {
    if (!info) return;
    const std::vector<std::int32_t> codes =
        (finite ? where(*finite, abs(*info), -1) : *info).to_vector<std::int32_t>();
    const auto failed = std::ranges::find_if(codes, std::identity{});
    if (failed == codes.end()) return;
    fail(
        ErrorKind::linalg, name_, ": ",
        batch_.empty() ? "the matrix" : text_of("matrix ", failed - codes.begin(), " of the stack"),
        ' ', finite && *failed < 0 ? "has an infinity or a NaN" : fault);
  }

  struct Scaled {
    Array copy, scales, finite;
  };
  /// For an iteration. Each matrix is divided by a power of two, which keeps its squares in range.
  /// One that is not finite becomes 0, since the iteration might not end.
  Scaled scaled_copy_of(const Array& operand) const {
    const Array x = import_operand(operand);
    const Array largest = max(abs(x), {.axis = Dims{-2, -1}, .keepdims = true, .initial = 0});
    const Array scales = ldexp(ones_like(largest), frexp(largest)[1] - 1);
    const Array finite = isfinite(largest);
    return {copy_of(where(finite, x / scales, 0)), drop_axis(scales, x.ndim() - 1, 0), finite};
  }

  int64_t rows = 0;
  int64_t columns = 0;

 private:
  Layout layout_of(int64_t height, int64_t width) const {
    if (saturating_product(height, width) >= int64_t{1} << 31)
      fail(ErrorKind::value, name_, ": a matrix of ", height, " by ", width,
           " is past the limit of 2^31 - 1 elements");
    check_shape(name_, stacked({height, width}), complex128);
    Dims order = first_integers(batch_.size() + 2);
    std::swap(order.back(), order[batch_.size()]);
    return dense_layout(stacked({height, width}), order);
  }

  /// A stack that lacks its memory, and the number of its use.
  using Lent = std::pair<library::Stack, int>;
  Lent lend(std::vector<Use>& uses, const MaybeArray& x) const {
    if (!x) return {{}, none};
    uses.push_back({x->storage(), true});
    return {{x->dtype(), Layout{batch_, {}}.size(), static_cast<int>(x->shape()[batch_.size()]),
             static_cast<int>(x->shape().back())},
            static_cast<int>(uses.size()) - 1};
  }
  static bool lend(std::vector<Use>& /*uses*/, bool flag) { return flag; }
  static library::Stack bound(Lent it, std::span<void* const> handles) {
    if (it.second != none) it.first.data = handles[it.second];
    return it.first;
  }
  static bool bound(bool flag, std::span<void* const> /*handles*/) { return flag; }

  std::string_view name_;
  DType operand_dtype_;
  DType dtype_ = float64;
  DType result_dtype_ = float64;
  Device home_;
  Device device_;
  Dims batch_;
};

Array solved(std::string_view name, const Array& a, const Array& b) {
  const Job job(name, {a, b}, true);
  if (b.shape()[b.ndim() - 2] != job.rows) {
    fail(ErrorKind::value, name, ": shapes ", a.shape(), " and ", b.shape(),
         " do not align: ", job.rows, " != ", b.shape()[b.ndim() - 2]);
  }
  const Array lu = job.copy_of(a);
  const Array x = job.copy_of(b);
  const Array pivots = job.room(job.rows, 1, int32);
  const MaybeArray info = job.run(&Solver::lu, lu, pivots);
  if (x.size() != 0) job.run(&Solver::solve, lu, pivots, x);
  Array solution = job.export_result(x);
  job.check(info, "is singular");
  return solution;
}

/// The diagonal of each LU factorisation, and the sign of its permutation.
std::pair<Array, Array> determinant_factors(const Job& job, const Array& a) {
  const Array lu = job.copy_of(a);
  const Array pivots = job.room(job.rows, 1, int32);
  job.run(&Solver::lu, lu, pivots);
  const Array swaps = sum(Job::vectors(pivots) != iota(job.rows, job.device()) + 1, {.axis = -1});
  return {diagonal(lu, 0, -2, -1), (1 - 2 * (swaps & 1)).astype(job.dtype())};
}

Arrays signs_and_logarithms(const Array& factors, const Array& parity) {
  const Array sizes = abs(factors);
  // A solver may go on to divide by a zero pivot.
  const Array singular = any(sizes == 0, {.axis = -1});
  return {where(singular, 0, parity * prod(sign(factors), {.axis = -1})),
          where(singular, -std::numeric_limits<double>::infinity(),
                sum(log(where(sizes == 0, 1, sizes)), {.axis = -1}))};
}

Arrays hermitian_eigen(std::string_view name, const Array& a, std::string_view triangle,
                       bool vectors) {
  const Job job(name, {a}, true);
  const bool upper = choice_of(name, "UPLO", triangle, {"L", "U", "l", "u"}) % 2 == 1;
  if (vectors) job.limit_side(job.rows, 32766);  // It takes 2n^2 + 6n + 1.
  const auto whole = [&] {
    const Array lower = job.import_operand(upper ? conjugated(transposed(a)) : a);
    return tril(lower, -1) + triu(tril(real(lower))) + triu(conjugated(transposed(lower)), 1);
  };
  const Job::Scaled it = job.scaled_copy_of(whole());
  const Array& work = it.copy;
  const Array values = job.room(job.rows, 1, part_of(job.dtype()));
  const MaybeArray info = job.run(&Solver::eigh, work, vectors, values);
  Arrays results{job.export_result(Job::vectors(values) * it.scales)};
  if (vectors) results.push_back(job.export_result(work));
  job.check(info, "did not converge", it.finite);
  return results;
}

Arrays general_eigen(std::string_view name, const Array& a, bool vectors) {
  const Job job(name, {a}, true);
  const Job::Scaled it = job.scaled_copy_of(a);
  const Array found = job.room(job.rows, 1, promote_types(job.dtype(), complex64));
  const MaybeArray packed = vectors ? MaybeArray(job.room(job.rows, job.rows)) : std::nullopt;
  job.check(job.run(&Solver::eig, it.copy, found, packed), "did not converge", it.finite);
  const Array values = job.export_result(Job::vectors(found) * it.scales);
  if (!packed) return {values};
  const Array& parts = *packed;
  if (is_complex(job.dtype())) return {values, job.export_result(parts)};
  // Two columns hold the real and the imaginary part of a conjugate pair's first vector.
  const Array side = expand_dims(imag(Job::vectors(found)), {-2});
  return {values, job.export_result(
                      call(name, Op::make_complex, job.dtype(),
                           {where(side < 0, roll(parts, {1}, -1), parts),
                            where(side > 0, roll(parts, {-1}, -1), where(side < 0, -parts, 0))}))};
}

Arrays singular_parts(std::string_view name, const Array& a, bool full, bool vectors,
                      Precision precision = Precision::rounded) {
  const Job job(name, {a}, false, precision);
  const int64_t m = job.rows;
  const int64_t n = job.columns;
  if (m < n) {
    const Arrays other = singular_parts(name, transposed(a), full, vectors, precision);
    return vectors ? Arrays{transposed(other[2]), other[1], transposed(other[0])} : other;
  }
  if (vectors) job.limit_side(n, 23169);  // It takes 4n^2 + 7n.
  if (auto parts =
          full && m > n ? std::nullopt : gram_svd(a, job.operand_dtype(), job.dtype(), vectors)) {
    for (Array& part : *parts) part = job.export_result(part);
    return *parts;
  }
  const Job::Scaled it = job.scaled_copy_of(a);
  const bool rotates = job.solver().rotates(m);
  const Array values = job.room(n, 1, part_of(job.dtype()));
  const MaybeArray u =
      vectors || rotates ? MaybeArray(job.room(m, full || rotates ? m : n)) : std::nullopt;
  const MaybeArray vh = u ? MaybeArray(job.room(n, n)) : std::nullopt;
  const MaybeArray info = job.run(&Solver::svd, it.copy, values, u, vh);
  Arrays results{job.export_result(Job::vectors(values) * it.scales)};
  if (vectors && u && vh) {
    results = {n == 0 ? job.identities(m, full ? m : 0).copy()
                      : job.export_result(slice(*u, a.ndim() - 1, {0, full ? m : n})),
               results[0], job.export_result(rotates ? conjugated(transposed(*vh)) : *vh)};
  }
  job.check(info, "did not converge", it.finite);
  return results;
}

}  // namespace

DType ops::get_linalg_dtype(std::string_view name, const Arrays& operands) {
  DType dtype = accumulator(common_dtype(name, operands));
  for (const Array& it : operands) {
    if (!is_inexact(it.dtype())) dtype = promote_types(dtype, float64);
  }
  return fit_default(dtype, operands[0].device());
}

Arrays ops::compute_unrounded_svd(std::string_view name, const Array& a, bool vectors) {
  return singular_parts(name, a, false, vectors, Precision::unrounded);
}

ops::Inverse ops::compute_unrounded_inverse(std::string_view name, const Array& a) {
  const Job job(name, {a}, true, Precision::unrounded);
  const Array lu = job.copy_of(a);
  const Array x = job.copy_of(job.identities(job.rows, job.rows));
  const Array pivots = job.room(job.rows, 1, int32);
  job.run(&Solver::lu, lu, pivots);
  job.run(&Solver::solve, lu, pivots, x);
  const Array is_singular = any(diagonal(lu, 0, -2, -1) == 0, {.axis = -1});
  return {job.export_result(where(expand_dims(is_singular, {-2, -1}), 0, x)),
          is_singular.to_device(a.device())};
}

Array linalg_solve(const Array& a, const Array& b) {
  require_rank("solve", b, 1, max_rank);
  return b.ndim() > 1 ? solved("solve", a, b)
                      : squeeze(solved("solve", a, expand_dims(b, {1})), -1);
}

Array linalg_inv(const Array& a) {
  const Job job("inv", {a}, true);
  return solved("inv", a, job.identities(job.rows, job.rows));
}

Array linalg_det(const Array& a) {
  const Job job("det", {a}, true, Precision::rounded, Waiting::asynchronous);
  const auto [factors, parity] = determinant_factors(job, a);
  const Array product = parity * prod(factors, {.axis = -1});
  // The product may leave the range on its way, though its end lies within it.
  const Arrays logarithmic = signs_and_logarithms(factors, parity);
  return job.export_result(as_result(
      where(isfinite(product) & (product != 0), product, logarithmic[0] * exp(logarithmic[1]))));
}

Arrays linalg_slogdet(const Array& a) {
  const Job job("slogdet", {a}, true, Precision::rounded, Waiting::asynchronous);
  const auto [factors, parity] = determinant_factors(job, a);
  Arrays parts = signs_and_logarithms(factors, parity);
  for (Array& part : parts) part = job.export_result(as_result(part));
  return parts;
}

Array linalg_cholesky(const Array& a, bool upper) {
  const Job job("cholesky", {a}, true);
  const Array factor = job.copy_of(upper ? conjugated(transposed(a)) : a);
  job.check(job.run(&Solver::cholesky, factor), "is not positive definite");
  return upper ? triu(conjugated(transposed(job.export_result(factor))))
               : transposed(triu(transposed(job.export_result(factor))));
}

Arrays linalg_qr(const Array& a, std::string_view mode) {
  const int chosen = choice_of("qr", "mode", mode, {"reduced", "complete", "r"});
  const Job job("qr", {a}, false, Precision::rounded, Waiting::asynchronous);
  const int64_t rank = std::min(job.rows, job.columns);
  const int64_t width = chosen == 1 ? job.rows : rank;
  const Array packed = job.copy_of(a);
  const Array scales = job.room(rank, 1);
  job.run(&Solver::qr, packed, scales);
  const Array r = triu(job.export_result(slice(packed, a.ndim() - 2, {0, width})));
  if (chosen == 2) return {r};
  if (rank == 0) return {job.identities(job.rows, width).copy(), r};
  const Dims none_before = Dims::filled(a.ndim(), 0);
  const Array q = job.copy_of(pad(slice(packed, a.ndim() - 1, {0, rank}), none_before,
                                  with_extent(none_before, a.ndim() - 1, width - rank)));
  job.run(&Solver::form_q, q, scales);
  return {job.export_result(q), r};
}

Arrays linalg_eigh(const Array& a, std::string_view triangle) {
  return hermitian_eigen("eigh", a, triangle, true);
}
Array linalg_eigvalsh(const Array& a, std::string_view triangle) {
  return hermitian_eigen("eigvalsh", a, triangle, false)[0];
}
Arrays linalg_eig(const Array& a) { return general_eigen("eig", a, true); }
Array linalg_eigvals(const Array& a) { return general_eigen("eigvals", a, false)[0]; }
Arrays linalg_svd(const Array& a, bool full_matrices) {
  return singular_parts("svd", a, full_matrices, true);
}
Array linalg_svdvals(const Array& x) { return singular_parts("svdvals", x, false, false)[0]; }

}  // namespace ndgpu
