// NumPy's `ufunc.at`. For each occurrence of an index, it computes in the operands' common dtype
// and casts the result back to the array's, so a repeated index can make the order matter.
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

enum class Method : std::uint8_t {
  /// One atomic scatter, with the operand cast to the array's dtype.
  scatter,
  /// A scatter into a copy of the selected elements, in the computing dtype.
  widened_scatter,
  /// One round for each repetition of an index.
  sequential,
};

/// Whether a cast to `dtype` changes no value. For an array it waits for the answer.
bool is_representable(const Operand& operand, DType dtype) {
  if (const Array* array = operand.array())
    return all(array->astype(dtype).astype(array->dtype()) == *array).item<bool>();
  const Scalar& value = operand.scalar();
  const Scalar cast = decode(encode(value, dtype).data(), dtype);
  return fits(value, dtype) && cast.real() == value.real() && cast.imag() == value.imag();
}

Method choose_method(Op op, DType dtype, DType computed, const Operand& operand) {
  if (!is_fold(op) && op != Op::subtract) return Method::sequential;
  if (computed == dtype) return Method::scatter;
  if (computed == bool_ || dtype == bool_) return Method::sequential;
  const bool compares = op == Op::minimum || op == Op::maximum || op == Op::fmin || op == Op::fmax;
  // Arithmetic modulo a power of two commutes with the cast.
  if (is_integer(dtype) && is_integer(computed) && !compares) return Method::scatter;
  if (is_inexact(dtype) && !is_half(dtype)) {
    const bool is_exact = operand.array() == nullptr && is_representable(operand, dtype);
    return is_exact ? Method::scatter : Method::widened_scatter;
  }
  if (!is_representable(operand, dtype)) return Method::sequential;
  // A float64 rounds a 64-bit integer.
  return itemsize(dtype) == 8 && is_inexact(computed) ? Method::widened_scatter : Method::scatter;
}

void scatter_as(DType dtype, const Selection& selection, Op op, const Array& values) {
  const Array terms = as(values, dtype);
  selection.write(op == Op::subtract ? Op::add : op, op == Op::subtract ? -terms : terms);
}

/// Accumulates each element's terms at its last occurrence, whose write is the one that stays.
void scatter_widened(DType computed, const Selection& flat, Op op, const Array& values) {
  const Array totals = flat.read().astype(computed);
  const Array last = flat.find_last_occurrences();
  const Array positions = within(as(last, int64), 0, last.size() - 1);
  std::vector<Index> key(flat.get_occurrence_axis(), Slice{});
  key.emplace_back(positions);
  scatter_as(computed, Selection("at", totals, key), op, values);
  flat.write(Op::copy, totals);
}

/// Round `r` applies the `r`th occurrence of every index that has so many.
void apply_sequentially(const Selection& flat, Op op, const Array& values) {
  const Array targets = flat.get_target_numbers();
  const Array by_target = argsort(targets);
  const Array sorted = gather_along(targets, by_target, 0);
  const Array ranks = iota(targets.size(), targets.device()) - searchsorted(sorted, sorted);
  const Array by_rank = gather_along(by_target, argsort(ranks), 0);
  int64_t first = 0;
  for (const int64_t count : bincount(ranks).to_vector<int64_t>()) {
    const Array occurrences = slice(by_rank, 0, {first, first + count});
    const Selection round = flat.take_distinct(occurrences);
    const int axis = flat.get_occurrence_axis();
    const Array terms = gather_along(values, on_axis(occurrences, axis, values.ndim()), axis);
    round.write(Op::copy, elementwise(op, std::array<Operand, 2>{round.read(), terms}));
    first += count;
  }
}

}  // namespace

void ufunc_at(std::string_view ufunc, const Array& destination, std::span<const Index> indices,
              const Operand& source) {
  const Op op = binary_op("at", ufunc);
  const DType dtype = destination.dtype();
  const Device device = common_device("at", std::array<Operand, 2>{destination, source});
  check_output("at", destination, dtype, device);
  // Unlike a ufunc's call, it gives a Python scalar a dtype of its own.
  const Array operand = array_of(source, destination);
  const std::array<Operand, 2> operands{destination, operand};
  const DType computed = computing_dtype(op, operands, common_dtype(operands, device), device);
  if (is_complex(computed) && !is_complex(dtype)) {
    fail(ErrorKind::type, "at: the ", computed, " result of ", ufunc, " cannot be stored as ",
         dtype, "; take the operand's real part, or use a complex array");
  }
  if (!has_array(indices)) {
    const Array part = destination.view(indices);
    assign(part, elementwise(op, std::array<Operand, 2>{part, operand}));
    return;
  }
  const Selection selection = Selection("at", destination, indices).resolve_mask();
  const Method method = choose_method(op, dtype, computed, source);
  if (method == Method::scatter) return scatter_as(dtype, selection, op, operand);
  const Array values = selection.broadcast_values(operand.copy());
  if (values.size() == 0) return;
  if (method == Method::sequential) return apply_sequentially(selection.flatten(), op, values);
  scatter_widened(computed, selection.flatten(), op, values);
}

}  // namespace ndgpu
