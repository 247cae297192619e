// Copies that shift, repeat or pad elements. Most are gathers, which fuse into their users.
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// The values of a per-axis argument: one for all, a pair for all, or a pair for each axis.
Array as_pairs(const Array& values, int rank) { return broadcast_to(values, {rank, 2}); }

/// Where each position of an axis that is padded by `before` and `after` reads from.
Array padded_positions(std::string_view mode, int64_t extent, int64_t before, int64_t after,
                       Device device) {
  const Array position = iota(before + extent + after, device) - before;
  if (mode == "edge" || extent == 1) return clip(position, 0, extent - 1);
  if (mode == "wrap") return position % extent;
  const int64_t period = 2 * extent - (mode == "reflect" ? 2 : 0);
  const Array phase = position % period;
  return where(phase < extent, phase, period - (mode == "reflect" ? 0 : 1) - phase);
}

/// As `gather_along`, into a result whose axes are nested as those of `x` are.
Array gather_in_order(const Array& x, std::vector<Pick> picks) {
  const Dims order = axis_order(x.layout());
  Dims places = order;
  for (int place = 0; place < order.size(); ++place) places[static_cast<int>(order[place])] = place;
  for (Pick& it : picks)
    it = {permute_dims(it.positions, order), static_cast<int>(places[it.axis])};
  return permute_dims(gather_along(permute_dims(x, order), picks), places);
}

/// What goes on each side of an axis, for the modes that do not copy elements.
Array border(std::string_view mode, const Array& x, int axis, bool after, int64_t width,
             const Array& value) {
  if (mode == "constant" || mode == "empty") return value;
  if (mode == "linear_ramp") {
    const Array edge = drop_axis(x, axis, after ? -1 : 0);
    const Array ramp =
        moveaxis(linspace_between(value, edge, width, false, x.dtype()), {0}, {axis});
    return after ? flip(ramp, axis) : ramp;
  }
  const ReduceOptions options{.axis = axis, .keepdims = true};
  if (mode == "maximum" || mode == "minimum")
    return mode == "maximum" ? max(x, options) : min(x, options);
  const Array middle = mode == "mean" ? mean(x, options) : median(x, axis, true);
  return is_inexact(x.dtype()) ? middle : round(middle);
}

}  // namespace

Array roll(const Array& a, const Dims& shift, const Axes& axis) {
  if (!axis.listed()) return reshape(roll(ravel(a), shift, 0), a.shape());
  const Dims& axes = *axis.listed();
  if (shift.size() != axes.size() && shift.size() != 1 && axes.size() != 1) {
    fail(ErrorKind::value, "roll: shifts ", shift, " do not match axes ", axes);
  }
  Dims total = Dims::filled(a.ndim(), 0);
  Mask rolled = 0;
  for (int i = 0; i < std::max(shift.size(), axes.size()) && !shift.empty() && !axes.empty(); ++i) {
    const int along = checked_axis("roll", axes[i % axes.size()], a.ndim());
    const int64_t extent = std::max<int64_t>(a.shape()[along], 1);
    total[along] = (total[along] + shift[i % shift.size()] % extent + extent) % extent;
    rolled |= bit(along);
  }
  if (rolled == 0 || a.size() == 0) return a.copy();
  std::vector<Pick> picks;
  for (const int along : Members(rolled)) {
    const int64_t extent = a.shape()[along];
    picks.push_back({call("roll", Op::wrap_index, int64,
                          {iota(extent, a.device(), along, a.ndim()) - total[along], extent}),
                     along});
  }
  return gather_in_order(a, std::move(picks));
}

Array tile(const Array& a, const Dims& reps) {
  const int rank = std::max(a.ndim(), reps.size());
  const Dims counts = joined(Dims::filled(rank - reps.size(), 1), reps);
  const Array x = reshape(a, joined(Dims::filled(rank - a.ndim(), 1), a.shape()));
  Layout spread{{}, {}, x.layout().offset};
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    if (counts[axis] < 0) fail(ErrorKind::value, "tile: ", reps, " has a negative count");
    shape.push_back(saturating_product(counts[axis], x.shape()[axis]));
    for (const auto& [extent, stride] :
         {std::pair(counts[axis], int64_t{0}), {x.shape()[axis], x.layout().strides[axis]}}) {
      if (extent == 1) continue;
      spread.shape.push_back(extent);
      spread.strides.push_back(stride);
    }
  }
  check_shape("tile", shape, a.dtype());
  return reshape(Array(x, spread, Mutability::read_only).copy(), shape);
}

Array repeat(const Array& a, const Operand& repeats, MaybeInt axis) {
  const Lines lines("repeat", a, axis);
  const Array& x = lines.array;
  const Array counts = array_of(repeats, a);
  if (counts.size() != 0) require_integers("repeat", counts);
  if (counts.size() == 1) {
    const auto count = scalar_of(repeats).as<int64_t>();
    if (count < 0) fail(ErrorKind::value, "repeat: the count, ", count, ", is negative");
    const Array spread = expand_dims(x, {lines.axis + 1});
    return reshape(broadcast_to(spread, with_extent(spread.shape(), lines.axis + 1, count)).copy(),
                   with_extent(x.shape(), lines.axis, count * lines.length()));
  }
  if (counts.shape() != Dims{lines.length()})
    fail(ErrorKind::value, "repeat: counts of shape ", counts.shape(), " do not match size ",
         lines.length());
  if (counts.size() == 0) return x.copy();
  const Array ends = cumsum(counts, 0, int64);
  const auto facts = stack({min(as(counts, int64)), ends(-1)}).to_vector<int64_t>();
  if (facts[0] < 0) fail(ErrorKind::value, "repeat: the count ", facts[0], " is negative");
  // An element's source is the number of runs that have ended before it.
  const Array marks = zeros({saturating_sum(facts[1], 1)}, int64, a.device());
  scatter_into(marks, Op::add, ends, 1);
  const Array sources = cumsum(marks(Slice{0, -1}));
  return gather_along(x, on_axis(sources, lines.axis, x.ndim()), lines.axis);
}

Array resize(const Array& a, const Dims& new_shape) {
  check_shape("resize", new_shape, a.dtype());
  const int64_t size = Layout{new_shape, {}}.size();
  if (a.size() == 0) return zeros(new_shape, a.dtype(), a.device());
  return reshape(tile(ravel(a), {ceil_div(size, a.size())})(Slice{0, size}), new_shape);
}

Array pad(const Array& array, const Dims& before, const Dims& after, std::string_view mode,
          const MaybeOperand& values) {
  const bool copies = choice_of("pad", "mode", mode,
                                {"edge", "wrap", "reflect", "symmetric", "constant", "empty",
                                 "linear_ramp", "maximum", "minimum", "mean", "median"}) < 4;
  const int rank = array.ndim();
  if (before.size() != rank || after.size() != rank)
    fail(ErrorKind::value, "pad: widths ", before, " and ", after, " do not match shape ",
         array.shape());
  if (values && mode != "constant" && mode != "linear_ramp")
    fail(ErrorKind::value, "pad: mode '", mode, "' takes no values");
  Dims shape;
  std::vector<Index> inner;
  std::vector<Pick> picks;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = array.shape()[axis];
    if (before[axis] < 0 || after[axis] < 0)
      fail(ErrorKind::value, "pad: widths ", before, " and ", after, " must not be negative");
    shape.push_back(saturating_sum(saturating_sum(before[axis], extent), after[axis]));
    inner.emplace_back(Slice{before[axis], before[axis] + extent});
    if (shape.back() == extent) continue;
    if (extent == 0 && mode != "constant" && mode != "empty")
      fail(ErrorKind::value, "pad: axis ", axis,
           " is empty, so only mode 'constant' can extend it");
    if (copies)
      picks.push_back(
          {on_axis(padded_positions(mode, extent, before[axis], after[axis], array.device()), axis,
                   rank),
           axis});
  }
  if (copies) return picks.empty() ? array.copy() : gather_in_order(array, std::move(picks));

  // Each axis is padded in turn, across the borders of those before it.
  Array result = blank_ordered_as("pad", shape, array.dtype(), {&array, 1});
  fill_in(result.view(inner), array);
  const Array pairs =
      as_pairs(array_of(values.value_or(0), array,
                        mode == "constant" ? MaybeDType(array.dtype()) : std::nullopt),
               rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Array known = result.view(inner);
    inner[axis] = Slice{};
    for (const bool end : {false, true}) {
      const int64_t width = (end ? after : before)[axis];
      if (width == 0) continue;
      fill_in(slice(result.view(inner), axis, end ? Slice{-width} : Slice{0, width}),
              border(mode, known, axis, end, width, pairs.at(axis, end ? 1 : 0)));
    }
  }
  return result;
}

Array extract_patches(const Array& x, const Dims& patch_shape, const Axes& steps) {
  Array windows = sliding_window_view(x, patch_shape);
  const Dims by = steps.listed().value_or(Dims::filled(x.ndim(), 1));
  if (by.size() != x.ndim() || std::ranges::any_of(by, [](int64_t it) { return it < 1; })) {
    fail(ErrorKind::value, "extract_patches: steps ", by, " must be positive, and match shape ",
         x.shape());
  }
  for (int axis = 0; axis < x.ndim(); ++axis) windows = slice(windows, axis, {.step = by[axis]});
  return reshape(windows.copy(),
                 joined({Layout{subset(windows.shape(), 0, x.ndim()), {}}.size()}, patch_shape));
}

Array inflate(const Array& x, const Dims& steps) {
  if (steps.size() != x.ndim() || std::ranges::any_of(steps, [](int64_t it) { return it < 1; })) {
    fail(ErrorKind::value, "inflate: steps ", steps, " must be positive, and match shape ",
         x.shape());
  }
  Dims shape;
  std::vector<Index> places;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    shape.push_back(
        x.shape()[axis] == 0 ? 0 : saturating_product(x.shape()[axis] - 1, steps[axis]) + 1);
    places.emplace_back(Slice{.step = steps[axis]});
  }
  Array result = zeros(shape, x.dtype(), x.device());
  fill_in(result.view(places), x);
  return result;
}

}  // namespace ndgpu
