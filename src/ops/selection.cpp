// NumPy's advanced indexing, as gathers and scatters.
#include "ops/selection.hpp"

namespace ndgpu::ops {
namespace {

/// `base` is the view that the displacements count from.
Array gather(const Array& x, const Layout& base, const Array& displacements) {
  check_shape("index", base.shape, x.dtype());
  const Array by = broadcast_to(displacements, base.shape);
  return x.device().engine().record(
      {Primitive::gather, Op::copy, x.dtype()}, std::array{argument_of(x, base), argument_of(by)},
      c_layout(base.shape), x.dtype(), result_mutability(base.rank()));
}

void scatter(const Array& base, Op op, const Array& displacements, const Operand& source,
             bool is_update) {
  if (is_complex(base.dtype()) && op == Op::add) {
    // Each part can use a native atomic addition.
    const Array doubled = where(displacements == no_element, no_element, displacements * 2);
    const Array terms = array_of(source, base, base.dtype());
    const Array real_terms = real(terms).copy();
    const Array imaginary_terms = imag(terms).copy();
    scatter(real(base), op, doubled, real_terms, is_update);
    scatter(imag(base), op, doubled, imaginary_terms, is_update);
    return;
  }
  const auto apart = [&](const Array& it) {
    const bool meets = it.storage() == base.storage() || it.storage()->may_alias(*base.storage());
    return broadcast_to(meets ? it.copy() : it, base.shape());
  };
  const Array by = apart(displacements);
  const MaybeArray values =
      source.array() != nullptr ? MaybeArray(apart(*source.array())) : std::nullopt;
  base.device().engine().record_into(
      {Primitive::scatter, op, base.dtype(), nullptr, is_update},
      std::array{values ? argument_of(*values) : argument_of(source.scalar(), base.dtype()),
                 argument_of(by)},
      base);
}

Array scaled(const Array& positions, int64_t stride) {
  return stride == 1 ? positions : positions * stride;
}

int axes_taken(const Index& index) {
  if (const auto* it = std::get_if<ArrayIndex>(&index))
    return it->array->dtype() == bool_ ? it->array->ndim() : 1;
  return std::holds_alternative<int64_t>(index) || std::holds_alternative<Slice>(index) ? 1 : 0;
}

}  // namespace

Array checked_positions(const Array& indices, const IndexBounds& bounds) {
  if (!is_integer(indices.dtype())) {
    fail(ErrorKind::index, bounds.operation, ": indices must be integers, not ", indices.dtype());
  }
  if (indices.size() == 0) return as(indices, int64);
  if (bounds.extent == 0)
    fail(ErrorKind::index, bounds.operation, ": axis ", bounds.axis, " has no elements to index");
  const auto wrapped = [&] {
    return call(bounds.operation, Op::wrap_index, int64, {indices, bounds.extent});
  };
  Engine& engine = indices.device().engine();
  if (const auto range = engine.range_of(indices)) {
    const std::exception_ptr error = bounds.error_for(*range);
    if (!error) return range->low >= 0 ? as(indices, int64) : wrapped();
    if (range->from_host) std::rethrow_exception(error);
  }
  const Array wide = as(indices, int64);
  const Array low = min(wide);
  const Array high = max(wide);
  Array positions = wrapped();
  engine.index_checks().add(indices, bounds, low, high, positions);
  return positions;
}

Array gather_along(const Array& x, std::span<const Pick> picks) {
  Layout line = x.layout();
  MaybeArray total;
  for (const auto& [positions, axis] : picks) {
    const Array term = scaled(positions, std::exchange(line.strides[axis], 0));
    total = total ? *total + term : term;
    line.shape[axis] = 1;
  }
  return gather(x, *stretched(line, broadcast_shapes(line.shape, total->shape())), *total);
}

Array gather_along(const Array& x, const Array& positions, int axis) {
  if (x.ndim() == 1 && positions.ndim() == 0)
    return gather(x, {{}, {}, x.layout().offset}, scaled(positions, x.layout().strides[0]));
  return gather_along(x, std::array{Pick{positions, axis}});
}

void scatter_into(const Array& result, Op op, const Array& positions, const Operand& values) {
  if (result.size() == 0) return;
  const Layout base{positions.shape(), Dims::filled(positions.ndim(), 0), result.layout().offset};
  scatter({result, base, Mutability::writable}, op, positions, values, false);
}

Array compact(const Array& values, const Array& mask) {
  const Array chosen = ravel(mask);
  if (chosen.size() == 0) return blank("index", {0}, values.dtype(), values.device());
  const Array counts = scan(Op::add, chosen, 0, chosen.size() < int64_t{1} << 31 ? int32 : int64);
  // While `counts` is held, so that it is computed only once.
  const Array result =
      blank("index", {counts(-1).item<int64_t>()}, values.dtype(), values.device());
  const Array places = where(mask, reshape(counts, mask.shape()).astype(int64) - 1, no_element);
  scatter_into(result, Op::copy, places, values);
  return result;
}

Selection::Selection(std::string_view name, const Array& x, std::span<const Index> indices)
    : name_(name), x_(x) {
  // Basic indexing goes first, and leaves the picked axes whole.
  int taken = 0;
  for (const Index& index : indices) taken += axes_taken(index);
  if (taken > x.ndim())
    fail(ErrorKind::index, name, ": ", taken, " indices are too many for shape ", x.shape());
  struct Found {
    const Array* array;
    int source_axis;
    int view_axis;
  };
  std::vector<Found> found;
  std::vector<Index> basic;
  int source_axis = 0;
  int view_axis = 0;
  int runs = 0;
  bool in_run = false;
  for (const Index& index : indices) {
    const auto* it = std::get_if<ArrayIndex>(&index);
    const bool integer = std::holds_alternative<int64_t>(index);
    // Beside arrays an integer counts as one, when it comes to where their axes go.
    const bool advanced = it != nullptr || integer;
    if (advanced && !std::exchange(in_run, true)) place_ = ++runs == 1 ? view_axis : 0;
    in_run = advanced;
    const int count =
        std::holds_alternative<Ellipsis>(index) ? x.ndim() - taken : axes_taken(index);
    if (it != nullptr) {
      common_device(name, std::array<Operand, 2>{x, *it->array});
      found.push_back({it->array, source_axis, view_axis});
      basic.insert(basic.end(), count, Slice{});
    } else {
      basic.push_back(index);
    }
    source_axis += count;
    view_axis += integer ? 0 : std::holds_alternative<NewAxis>(index) ? 1 : count;
  }
  const Layout view = x.view(basic).layout();
  Mask picked = 0;
  for (const auto& [array, axis, first] : found) {
    const int end = first + axes_taken(*array);
    for (int it = first; it < end; ++it) picked |= bit(it);
    if (array->dtype() != bool_) {
      distinct_ = false;
      picks_.push_back({checked_positions(*array, {name, axis, view.shape[first]}),
                        view.shape[first], view.strides[first]});
    } else if (!std::ranges::equal(
                   array->shape(), subset(view.shape, first, end),
                   [](int64_t own, int64_t wanted) { return own == wanted || own == 0; })) {
      // NumPy lets an empty mask select nothing from any axis.
      fail(ErrorKind::index, name, ": a mask of shape ", array->shape(), " does not match shape ",
           x.shape(), " from axis ", axis);
    } else if (indices.size() == 1 && array->ndim() == x.ndim()) {
      whole_mask_ = array;
    } else {
      add_mask(*array, {array->shape(), subset(view.strides, first, end)});
    }
  }
  rest_.offset = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (contains(picked, axis)) continue;
    rest_.shape.push_back(view.shape[axis]);
    rest_.strides.push_back(view.strides[axis]);
  }
  for (const Picked& pick : picks_) {
    const auto shape = common_shape(shape_, pick.positions.shape());
    if (!shape)
      fail(ErrorKind::index, name, ": indices of shapes ", shape_, " and ", pick.positions.shape(),
           " do not broadcast");
    shape_ = *shape;
  }
}

void Selection::add_mask(const Array& mask, const Layout& axes) {
  if (const auto flat = reshaped(axes, {mask.size()})) {
    picks_.push_back({flatnonzero(mask), mask.size(), flat->strides[0]});
    return;
  }
  const Arrays positions = nonzero(mask);
  for (int axis = 0; axis < axes.rank(); ++axis)
    picks_.push_back({positions[axis], axes.shape[axis], axes.strides[axis]});
}

Layout Selection::around(const Dims& shape) const {
  const auto spliced = [&](const Dims& dims, const Dims& middle) {
    return joined(joined(subset(dims, 0, place_), middle), subset(dims, place_, dims.size()));
  };
  return {spliced(rest_.shape, shape), spliced(rest_.strides, Dims::filled(shape.size(), 0)),
          rest_.offset};
}

Array Selection::aligned(const Array& picked) const {
  return reshape(picked, joined(picked.shape(), Dims::filled(rest_.rank() - place_, 1)));
}

Array Selection::displacement(bool dense) const {
  MaybeArray total;
  for (const Picked& pick : picks_) {
    const Array term = dense ? pick.positions : scaled(pick.positions, pick.stride);
    total = !total ? term : dense ? *total * pick.extent + term : *total + term;
  }
  return *total;
}

Array Selection::read() const {
  if (whole_mask_ != nullptr) return compact(x_, *whole_mask_);
  return gather(x_, around(shape_), aligned(displacement(false)));
}

Selection Selection::resolve_mask() const {
  Selection resolved = *this;
  if (whole_mask_ == nullptr) return resolved;
  resolved.add_mask(*std::exchange(resolved.whole_mask_, nullptr), x_.layout());
  resolved.shape_ = resolved.picks_.front().positions.shape();
  return resolved;
}

Selection Selection::flatten() const {
  Selection flat = *this;
  flat.shape_ = {Layout{shape_, {}}.size()};
  for (Picked& pick : flat.picks_)
    pick.positions = reshape(broadcast_to(pick.positions, shape_).copy(), flat.shape_);
  return flat;
}

Selection Selection::take_distinct(const Array& occurrences) const {
  Selection subset = *this;
  subset.shape_ = occurrences.shape();
  subset.distinct_ = true;
  for (Picked& pick : subset.picks_) pick.positions = gather_along(pick.positions, occurrences, 0);
  return subset;
}

Array Selection::find_last_occurrences() const {
  int64_t targets = 1;
  for (const Picked& pick : picks_) targets *= pick.extent;
  const Array slots = get_target_numbers();
  const Array order =
      as(iota(slots.size(), x_.device()), slots.size() < int64_t{1} << 31 ? int32 : int64);
  // Only the slots that are used are cleared, so the time does not grow with the array.
  const Array last = blank(name_, {targets}, order.dtype(), x_.device());
  scatter_into(last, Op::copy, slots, 0);
  scatter_into(last, Op::maximum, slots, order);
  return gather_along(last, slots, 0);
}

Array Selection::broadcast_values(const Array& values) const {
  const Dims shape = around(shape_).shape;
  const int extra = std::max(values.ndim() - shape.size(), 0);
  const bool padded =
      std::count(values.shape().begin(), values.shape().begin() + extra, 1) == extra;
  const Array trimmed = padded ? squeeze(values, first_integers(extra)) : values;
  if (!stretched(trimmed.layout(), shape)) {
    fail(ErrorKind::value, name_, ": shape ", values.shape(),
         " does not broadcast to the selection's, ", shape);
  }
  return reshape(broadcast_to(trimmed, shape), get_flat_layout().shape);
}

void Selection::write(Op op, const Operand& source) const {
  check_output(name_, x_, x_.dtype(),
               source.array() != nullptr ? source.array()->device() : x_.device());
  if (source.array() == nullptr) check_storable(name_, source.scalar(), x_.dtype());
  if (whole_mask_ != nullptr) return resolve_mask().write(op, source);
  const Layout base = get_flat_layout();
  const MaybeArray values =
      source.array() != nullptr ? MaybeArray(broadcast_values(*source.array())) : std::nullopt;
  if (base.size() == 0) return;
  Array displacements = ravel(displacement(false));
  std::vector inputs{argument_of(displacements)};
  if (values) inputs.push_back(argument_of(*values));
  x_.device().engine().index_checks().validate_inputs(inputs);
  const bool contested = op == Op::copy && !distinct_ && values &&
                         values->layout().strides[place_] != 0 && displacements.size() > 1;
  if (contested && !x_.device().engine().is_cpu()) {
    const Array last = find_last_occurrences();
    displacements =
        where(last == as(iota(last.size(), x_.device()), last.dtype()), displacements, no_element);
  }
  scatter({x_, base, Mutability::writable}, op, aligned(displacements),
          values ? Operand(*values) : source, true);
}

}  // namespace ndgpu::ops
