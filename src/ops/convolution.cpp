// Convolution and correlation: a contraction of the kernel with a view of every window.
#include "ops/contraction.hpp"
#include "runtime/turns.hpp"

namespace ndgpu {
namespace {

using namespace ops;

enum class Mode : std::uint8_t { full, same, valid };

Mode mode_of(std::string_view name, std::string_view text) {
  return static_cast<Mode>(choice_of(name, "mode", text, {"full", "same", "valid"}));
}

/// The last `count` axes, reversed.
Array reversed(const Array& x, int count) {
  return flip(x, subset(first_integers(x.ndim()), x.ndim() - count, x.ndim()));
}

/// Whether a 1-D `kernel` may hold an infinity or a NaN. It waits for the answer only where that
/// costs less than `exclude_padding`, whose time is quadratic in the kernel's length.
bool may_be_non_finite(const Array& kernel) {
  constexpr int64_t longest_unchecked_on_gpu = 256;
  if (chosen_capture() != nullptr ||
      (kernel.device().is_gpu() && kernel.shape().back() <= longest_unchecked_on_gpu))
    return true;
  return !all(isfinite(kernel)).item<bool>();
}

/// The terms of a 1-D convolution, as two factors that broadcast to (..., result, [in,] tap).
struct WindowTerms {
  Array windows;
  Array kernel;
  int result_axis;
  /// The padding in front of the input, the input's length, and the step between windows.
  int64_t padding;
  int64_t length;
  int64_t step;
};

/// Zero padding times a non-finite tap is NaN, but NumPy's 1-D sums have no such terms. This sums
/// again, without them, each NaN of `result` whose window covers padding.
void exclude_padding(const Array& result, const WindowTerms& terms) {
  const auto& [windows, kernel, axis, padding, length, step] = terms;
  const int64_t count = result.shape().back();
  const int64_t width = windows.shape().back();
  const int64_t head_end = std::min(ceil_div(padding, step), count);
  const int64_t tail_start = std::clamp(
      ceil_div(std::max<int64_t>(padding + length - width + 1, 0), step), head_end, count);
  const int rank = windows.ndim();
  const Dims summed = subset(first_integers(rank), axis + 1, rank);
  const DType dtype = accumulator(result.dtype());
  for (const auto& [start, stop] :
       {std::pair<int64_t, int64_t>{0, head_end}, {tail_start, count}}) {
    if (start == stop) continue;
    const Array positions = iota(stop - start, result.device(), axis, rank) * step +
                            (start * step - padding) + iota(width, result.device());
    const Array products = as(slice(windows, axis, {start, stop}), dtype) * as(kernel, dtype);
    const Array sums =
        sum(where((positions >= 0) & (positions < length), products, 0), {.axis = summed});
    const Array edge = slice(result, axis, {start, stop});
    fill_in(edge, where(isnan(edge), sums, edge));
  }
}

/// Slides `kernel`, as it is, over the last `rank` axes of `x`. With channels, `x` is
/// (batch..., in, space...) and `kernel` is (out, in, space...).
Array slide(std::string_view name, const Array& x, const Array& kernel, int rank, Mode mode,
            const Dims& steps) {
  const int leading = x.ndim() - rank;
  const Dims window = subset(kernel.shape(), kernel.ndim() - rank, kernel.ndim());
  Dims before = Dims::filled(x.ndim(), 0);
  Dims after = before;
  for (int i = 0; i < rank && mode != Mode::valid; ++i) {
    before[leading + i] = mode == Mode::full ? window[i] - 1 : window[i] / 2;
    after[leading + i] = mode == Mode::full ? window[i] - 1 : (window[i] - 1) / 2;
  }
  Array windows =
      sliding_window_view(before == Dims::filled(x.ndim(), 0) ? x : pad(x, before, after), window,
                          subset(first_integers(x.ndim()), leading, x.ndim()));
  for (int i = 0; i < rank; ++i) windows = slice(windows, leading + i, {.step = steps[i]});
  // Both become (batch..., out, space..., in, window...).
  const bool channels = kernel.ndim() > rank;
  if (channels)
    windows = expand_dims(moveaxis(windows, {leading - 1}, {x.ndim() - 1}), {leading - 1});
  Dims added;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axis != leading - 1) added.push_back(axis);
  }
  Mask summed = 0;
  for (int axis = x.ndim(); axis < windows.ndim(); ++axis) summed |= bit(axis);
  const Array taps = expand_dims(kernel, added);
  // SciPy multiplies by the padding in more dimensions, and for a longer kernel in mode 'same'.
  const bool excludes_padding = rank == 1 && is_inexact(kernel.dtype()) && before[leading] > 0 &&
                                (mode == Mode::full || window[0] <= x.shape().back()) &&
                                may_be_non_finite(kernel);
  Array result = ops::contract(name, windows, taps, summed);
  if (excludes_padding)
    exclude_padding(result, {windows, taps, leading, before[leading], x.shape().back(), steps[0]});
  return result;
}

Array correlated(std::string_view name, const Array& in1, const Array& in2,
                 std::string_view mode_text, const Axes& strides, bool channels, bool convolves) {
  const Mode mode = mode_of(name, mode_text);
  const int rank = in2.ndim() - (channels ? 2 : 0);
  const bool agree = channels ? rank > 0 && in1.ndim() > rank &&
                                    in1.shape()[in1.ndim() - rank - 1] == in2.shape()[1]
                              : in1.ndim() == rank;
  if (!agree) {
    fail(
        ErrorKind::value, name, ": shapes ", in1.shape(), " and ", in2.shape(),
        channels ? " are not (batch..., in, space...) and (out, in, space...)" : " differ in rank");
  }
  Dims steps = strides.listed().value_or(Dims{1});
  if (steps.size() == 1) steps = Dims::filled(rank, steps[0]);
  if (steps.size() != rank || std::ranges::any_of(steps, [](int64_t it) { return it < 1; }))
    fail(ErrorKind::value, name, ": strides ", steps, " must be positive, and one for each of ",
         rank, " axes");
  bool fits = true;
  bool covers = !channels;
  for (int i = 1; i <= rank; ++i) {
    const int64_t extent = in1.shape()[in1.ndim() - i];
    const int64_t width = in2.shape()[in2.ndim() - i];
    if (extent == 0 || width == 0)
      fail(ErrorKind::value, name, ": shapes ", in1.shape(), " and ", in2.shape(),
           " must not be empty");
    fits &= width <= extent;
    covers &= width >= extent;
  }
  const Array kernel = convolves ? reversed(in2, rank) : conjugated(in2);
  // Convolution commutes, and the smaller operand makes the shorter sums.
  if (!channels &&
      ((mode == Mode::valid && covers) || (mode == Mode::full && in2.size() > in1.size())))
    return slide(name, reversed(kernel, rank), reversed(in1, rank), rank, mode, steps);
  if (mode == Mode::valid && !fits)
    fail(ErrorKind::value, name, ": in mode 'valid', shape ", in2.shape(), " must fit in shape ",
         in1.shape());
  return slide(name, in1, kernel, rank, mode, steps);
}

Array as_vector(std::string_view name, const Array& x) {
  require_rank(name, x, 0, 1);
  return atleast_1d(x);
}

}  // namespace

Array signal_convolve(const Array& in1, const Array& in2, std::string_view mode,
                      const Axes& strides, bool channels) {
  return correlated("convolve", in1, in2, mode, strides, channels, true);
}

Array signal_correlate(const Array& in1, const Array& in2, std::string_view mode,
                       const Axes& strides, bool channels) {
  return correlated("correlate", in1, in2, mode, strides, channels, false);
}

// In NumPy's mode 'same', the result is as long as the longer operand.
Array convolve(const Array& a, const Array& v, std::string_view mode) {
  if (v.size() > a.size()) return convolve(v, a, mode);
  return signal_convolve(as_vector("convolve", a), as_vector("convolve", v), mode);
}

Array correlate(const Array& a, const Array& v, std::string_view mode) {
  if (v.size() > a.size()) return flip(conjugated(correlate(v, a, mode)));
  return signal_correlate(as_vector("correlate", a), as_vector("correlate", v), mode);
}

}  // namespace ndgpu
