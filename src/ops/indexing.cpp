// The functions that read or write elements by their indices, or find those.
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// Indices for one axis, after NumPy's `mode`.
Array by_mode(std::string_view name, const Array& indices, int64_t extent, std::string_view mode) {
  const int chosen = choice_of(name, "mode", mode, {"raise", "wrap", "clip"});
  require_integers(name, indices);
  if (chosen == 0 || extent == 0) return indices.dtype() == bool_ ? indices.astype(int64) : indices;
  const Array wide = as(indices, int64);
  return within(chosen == 1 ? wide % extent : clip(wide, 0, extent - 1), 0, extent - 1);
}

std::vector<Index> as_key(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

/// The coordinates of positions in C order, which are known to be in range.
Arrays coordinates(Array positions, const Dims& shape) {
  Arrays found;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const int64_t extent = std::max<int64_t>(shape[axis], 1);
    found.insert(found.begin(), within(axis == 0 ? positions : positions % extent, 0, extent - 1));
    if (axis > 0) positions = floor_divide(positions, extent);
  }
  return found;
}

void check_along(std::string_view name, const Lines& lines, const Array& indices) {
  if (indices.ndim() == lines.array.ndim()) return;
  fail(ErrorKind::value, name, ": indices of shape ", indices.shape(),
       " need as many axes as shape ", lines.array.shape());
}

/// The one position in `index`, if the host knows it and it is below `end`.
MaybeInt known_position(const Array& index, int64_t length, int64_t end) {
  const auto range = index.device().engine().range_of(index);
  if (index.size() != 1 || !is_integer(index.dtype()) || !range || range->low != range->high)
    return {};
  const int64_t position = range->low + (range->low < 0 ? length : 0);
  return position >= 0 && position < end ? MaybeInt(position) : std::nullopt;
}

/// As one tape entry, so that no other thread's write can come between the read and the write.
void write_masked(std::string_view name, const Array& destination, const Array& mask,
                  const Array& values) {
  const std::array<Operand, 3> operands{mask, values, destination};
  record_map(name, common_device(name, operands), Op::where, destination.dtype(), operands,
             &destination);
}

}  // namespace

void assign_at(const Array& destination, std::span<const Index> indices, const Operand& source) {
  if (has_array(indices)) {
    Selection("assign", destination, indices).write(Op::copy, source);
  } else {
    assign(destination.view(indices), source);
  }
}

Array take(const Array& a, const Array& indices, MaybeInt axis, std::string_view mode) {
  const Lines lines("take", a, axis);
  const Array picked = by_mode("take", indices, lines.length(), mode);
  std::vector<Index> key(lines.axis, Slice{});
  key.emplace_back(picked);
  return Selection("take", lines.array, key).read();
}

void put(const Array& a, const Array& indices, const Operand& values, std::string_view mode) {
  const Array flat = ravel(by_mode("put", indices, a.size(), mode));
  const Array given = array_of(values, a, a.dtype());
  if (given.size() == 0) return;
  const Array target = a.ndim() == 0 ? a.view(std::array{Index(newaxis)}) : a;
  const Arrays key =
      target.ndim() == 1
          ? Arrays{flat}
          : coordinates(checked_positions(flat, {"put", 0, a.size()}).copy(), a.shape());
  Selection("put", target, as_key(key))
      .write(Op::copy, given.size() == 1 ? ravel(given) : resize(given, flat.shape()));
}

Array take_along_axis(const Array& arr, const Array& indices, MaybeInt axis) {
  const Lines lines("take_along_axis", arr, axis);
  check_along("take_along_axis", lines, indices);
  common_device("take_along_axis", std::array<Operand, 2>{arr, indices});
  if (!common_shape(with_extent(lines.array.shape(), lines.axis, 1), indices.shape())) {
    fail(ErrorKind::index, "take_along_axis: indices of shape ", indices.shape(),
         " do not broadcast against shape ", arr.shape());
  }
  return gather_along(lines.array,
                      checked_positions(indices, {"take_along_axis", lines.axis, lines.length()}),
                      lines.axis);
}

void put_along_axis(const Array& arr, const Array& indices, const Operand& values, MaybeInt axis) {
  const Lines lines("put_along_axis", axis ? arr : reshape(arr, {-1}, false), axis.value_or(0));
  check_along("put_along_axis", lines, indices);
  if (!is_integer(indices.dtype()))
    fail(ErrorKind::index, "put_along_axis: indices must be integers, not ", indices.dtype());
  const Array& target = lines.array;
  Arrays key;
  for (int it = 0; it < target.ndim(); ++it) {
    key.push_back(it == lines.axis ? indices
                                   : iota(target.shape()[it], arr.device(), it, target.ndim()));
  }
  Selection("put_along_axis", target, as_key(key)).write(Op::copy, values);
}

Array flatnonzero(const Array& a) {
  return within(compact(iota(a.size(), a.device()), ravel(as(a, bool_))), 0, a.size() - 1);
}

Arrays nonzero(const Array& a) {
  require_rank("nonzero", a, 1, max_rank);
  return coordinates(flatnonzero(a), a.shape());
}

Array argwhere(const Array& a) {
  if (a.ndim() > 0) return stack(nonzero(a), 1);
  return zeros({a.item<bool>() ? 1 : 0, 0}, int64, a.device());
}

Array count_nonzero(const Array& a, const Axes& axis, bool keepdims) {
  return sum(as(a, bool_), {axis, keepdims});
}

Array compress(const Array& condition, const Array& a, MaybeInt axis) {
  require_rank("compress", condition, 1, 1);
  return take(a, flatnonzero(condition), axis);
}

Array extract(const Array& condition, const Array& arr) { return compress(ravel(condition), arr); }

Array choose(const Array& a, const Arrays& choices, std::string_view mode) {
  Arrays all = choices;
  common_dtype("choose", all);
  all.push_back(by_mode("choose", a, std::ssize(choices), mode));
  all = broadcast_arrays(all);
  const Array picks = checked_positions(all.back(), {"choose", 0, std::ssize(choices), false});
  all.pop_back();
  return as_result(drop_axis(gather_along(stack(all), expand_dims(picks, {0}), 0), 0, 0));
}

Array select(const Arrays& condlist, const Arrays& choicelist, const Operand& fallback) {
  if (condlist.size() != choicelist.size()) {
    fail(ErrorKind::value, "select: ", condlist.size(), " conditions do not match ",
         choicelist.size(), " choices");
  }
  const Scalar typed = Scalar().typed(common_dtype("select", choicelist));
  Array result =
      array_of(fallback, condlist.front(), result_type(std::array<Operand, 2>{typed, fallback}));
  for (size_t i = condlist.size(); i-- > 0;) {
    if (condlist[i].dtype() != bool_)
      fail(ErrorKind::type, "select: condition ", i, " is ", condlist[i].dtype(), ", not bool");
    result = where(condlist[i], choicelist[i], result);
  }
  return result;
}

void putmask(const Array& a, const Array& mask, const Operand& values) {
  const Array given = array_of(values, a, a.dtype());
  if (given.size() == 0) return;
  write_masked("putmask", a, reshape(mask, a.shape()),
               given.size() == 1            ? reshape(given, {})
               : given.shape() == a.shape() ? given
                                            : resize(given, a.shape()));
}

void place(const Array& arr, const Array& mask, const Operand& vals) {
  const Array chosen = as(reshape(mask, arr.shape()), bool_);
  const Array given = ravel(array_of(vals, arr, arr.dtype()));
  if (given.size() == 0) {
    if (any(chosen).item<bool>()) fail(ErrorKind::value, "place: there are no values to place");
    return;
  }
  const Array counts = cumsum(chosen, {}, arr.size() < int64_t{1} << 30 ? int32 : int64);
  const Array turns = as((counts - 1) % std::min(given.size(), arr.size() + 1), int64);
  write_masked("place", arr, chosen, reshape(gather_along(given, turns, 0), arr.shape()));
}

void fill_diagonal(const Array& a, const Operand& val) {
  require_rank("fill_diagonal", a, 2, max_rank);
  if (a.ndim() > 2 && std::ranges::count(a.shape(), a.shape()[0]) != a.ndim()) {
    fail(ErrorKind::value, "fill_diagonal: beyond two axes, all of shape ", a.shape(),
         " must be equal");
  }
  if (val.array() != nullptr && val.array()->size() == 0) return;
  Layout line{{std::ranges::min(a.shape())}, {0}, a.layout().offset};
  for (const int64_t stride : a.layout().strides) line.strides[0] += stride;
  assign(view_of(a, line),
         val.array() != nullptr ? Operand(resize(*val.array(), line.shape)) : val);
}

Arrays unravel_index(const Array& indices, const Dims& shape) {
  check_shape("unravel_index", shape, bool_);
  const Array integers = indices.dtype() == bool_ ? indices.astype(int64) : indices;
  return coordinates(
      checked_positions(integers, {"unravel_index", 0, Layout{shape, {}}.size(), false}).copy(),
      shape);
}

Array ravel_multi_index(const Arrays& multi_index, const Dims& dims, std::string_view mode) {
  check_shape("ravel_multi_index", dims, bool_);
  if (std::ssize(multi_index) != dims.size() || dims.empty()) {
    fail(ErrorKind::value, "ravel_multi_index: ", multi_index.size(),
         " indices do not match shape ", dims);
  }
  Array total = zeros({}, int64, multi_index.front().device());
  for (int axis = 0; axis < dims.size(); ++axis) {
    const Array index = by_mode("ravel_multi_index", multi_index[axis], dims[axis], mode);
    total = total * dims[axis] +
            checked_positions(index, {"ravel_multi_index", axis, dims[axis], false});
  }
  return within(total, 0, Layout{dims, {}}.size() - 1);
}

Array erase(const Array& arr, const Array& obj, MaybeInt axis) {
  const Lines lines("delete", arr, axis);
  if (const MaybeInt at = known_position(obj, lines.length(), lines.length()))
    return concat(
        {slice(lines.array, lines.axis, {0, at}), slice(lines.array, lines.axis, {*at + 1})},
        lines.axis);
  if (obj.dtype() == bool_ && obj.shape() != Dims{lines.length()}) {
    fail(ErrorKind::value, "delete: a mask of shape ", obj.shape(), " does not match size ",
         lines.length());
  }
  const Array kept = ones({lines.length()}, bool_, arr.device());
  Selection("delete", kept, std::array{Index(obj)}).write(Op::copy, false);
  return compress(kept, lines.array, lines.axis);
}

Array insert(const Array& arr, const Array& obj, const Operand& values, MaybeInt axis) {
  if (obj.dtype() == bool_) {
    require_rank("insert", obj, 1, 1);
    return insert(arr, flatnonzero(obj), values, axis);
  }
  const Lines lines("insert", arr, axis);
  require_rank("insert", obj, 0, 1);
  Array added = array_of(values, arr, arr.dtype());
  while (added.ndim() < lines.array.ndim()) added = expand_dims(added, {0});
  if (obj.ndim() == 0) added = moveaxis(added, {0}, {lines.axis});
  while (added.ndim() > lines.array.ndim() && added.shape()[0] == 1) added = squeeze(added, 0);
  const int64_t count = obj.size() == 1 ? added.shape()[lines.axis] : obj.size();
  added = broadcast_to(added, with_extent(lines.array.shape(), lines.axis, count));
  if (const MaybeInt at = known_position(obj, lines.length(), lines.length() + 1)) {
    return concat(
        {slice(lines.array, lines.axis, {0, at}), added, slice(lines.array, lines.axis, {at})},
        lines.axis);
  }
  const Array given = is_integer(obj.dtype()) ? as(obj, int64) : obj;
  const Array before = checked_positions(where(given < 0, given + lines.length(), given),
                                         {"insert", lines.axis, lines.length() + 1, false});
  // A stable sort puts each new element in front of the old one that it names.
  const Array order =
      argsort(concat({broadcast_to(before, {count}), iota(lines.length(), arr.device())}));
  return take(concat({added, lines.array}, lines.axis), order, lines.axis);
}

}  // namespace ndgpu
