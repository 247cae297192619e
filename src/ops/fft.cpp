// NumPy's Fourier transforms. A library gets dense blocks along up to three axes; lengths, layout
// and scale are settled here, by entries that fuse with their neighbours.
#include <cmath>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

constexpr int most_axes = 3;

/// Cut, or padded with zeros.
Array with_length(const Array& x, int axis, int64_t length) {
  if (length <= x.shape()[axis]) return slice(x, axis, {0, length});
  const Dims nothing = Dims::filled(x.ndim(), 0);
  return pad(x, nothing, with_extent(nothing, axis, length - x.shape()[axis]));
}

/// The conjugate at the opposite frequency along `axes`.
Array mirrored(const Array& x, const Dims& axes) {
  return conj(axes.empty() ? x : roll(flip(x, axes), {1}, axes));
}

class Transformer {
 public:
  Transformer(std::string_view name, const Array& x, bool backward)
      : name_(name),
        engine_(x.device().engine()),
        backward_(backward),
        dtype_(promote_types(accumulator(inexact(x.dtype(), x.device())), complex64)) {}

  Array complex(const Array& x, const Dims& axes) const {
    Dims long_axes;
    for (const int64_t axis : stride_order(x.layout())) {
      if (x.shape()[axis] > 1 && std::ranges::contains(axes, axis)) long_axes.push_back(axis);
    }
    if (long_axes.empty() || x.size() == 0) return x.astype(dtype_);
    const bool in_place = engine_.libraries().fourier().is_in_place();
    const Dims order = order_for(x, long_axes);
    const Array input = dense(x, order, dtype_, in_place);
    return run(input, in_place ? input : room(x.shape(), order, dtype_), long_axes, x.shape(),
               false);
  }

  /// The last of `axes` is the one that is halved.
  Array from_real(const Array& x, const Dims& axes) const {
    const int last = static_cast<int>(axes.back());
    const int64_t half = x.shape()[last] / 2 + 1;
    if (!suits_real(x.shape(), axes)) return slice(complex(x, axes), last, {0, half});
    const Dims order = order_for(x, axes);
    return run(dense(x, order, part_of(dtype_), false),
               room(with_extent(x.shape(), last, half), order, dtype_), axes, x.shape(), true);
  }

  /// Libraries differ on a spectrum that no real signal has, so they get the nearest that one has.
  Array to_real(const Array& x, const Dims& axes, int64_t length, double scale) const {
    const int last = static_cast<int>(axes.back());
    const Dims others = subset(axes, 0, axes.size() - 1);
    const Dims shape = with_extent(x.shape(), last, length);
    const Array scaled = as(x, dtype_) * scale;
    if (!suits_real(shape, axes)) {
      const Array upper = flip(slice(mirrored(scaled, others), last, {1, (length + 1) / 2}), last);
      return real(complex(concat({scaled, upper}, last), axes)).copy();
    }
    const Dims order = order_for(x, axes);
    const Array spectrum = dense(scaled, order, dtype_, true);
    const Array ends = slice(spectrum, last, {.step = length % 2 == 0 ? length / 2 : length});
    assign(ends, others.empty() ? real(ends) : ends * 0.5 + mirrored(ends, others) * 0.5);
    return run(spectrum, room(shape, order, part_of(dtype_)), axes, shape, true);
  }

 private:
  bool suits_real(const Dims& shape, const Dims& axes) const {
    return Layout{shape, {}}.size() != 0 &&
           std::ranges::all_of(axes, [&](int64_t axis) { return shape[axis] > 1; }) &&
           !engine_.libraries().fourier().is_in_place();
  }

  /// `axes` go innermost, and the others nest as they do now.
  static Dims order_for(const Array& x, const Dims& axes) {
    Dims order;
    for (const int64_t axis : stride_order(x.layout())) {
      if (!std::ranges::contains(axes, axis)) order.push_back(axis);
    }
    return joined(order, axes);
  }

  /// `x` in that order, from the start of a buffer of the pool's.
  static Array dense(const Array& x, const Dims& order, DType dtype, bool copies) {
    const bool suits = x.dtype() == dtype && x.layout().offset == 0 && !x.storage()->is_shared() &&
                       is_c_contiguous(permuted(x.layout(), order));
    return suits && !copies
               ? x
               : record_copy(x, dense_layout(x.shape(), order), dtype, Mutability::writable);
  }

  Array room(const Dims& shape, const Dims& order, DType dtype) const {
    check_shape(name_, shape, dtype);
    return engine_.unfilled(dense_layout(shape, order), dtype);
  }

  /// `shape` is the signal's.
  Array run(const Array& input, const Array& output, const Dims& axes, const Dims& shape,
            bool real) const {
    Transform transform{
        .dtype = dtype_, .count = Layout{shape, {}}.size(), .backward = backward_, .real = real};
    for (const int64_t axis : axes) {
      transform.lengths.push_back(shape[axis]);
      transform.count /= shape[axis];
    }
    // A transform to real numbers overwrites its input.
    engine_.launch(
        name_,
        [&library = engine_.libraries().fourier(), transform](std::span<void* const> handles,
                                                              auto /*scalars*/) {
          library.run(transform, handles[0], handles[1]);
        },
        std::array{Use{input.storage(), real && backward_}, Use{output.storage(), true}});
    return output;
  }

  std::string_view name_;
  Engine& engine_;
  bool backward_;
  DType dtype_;
};

/// A call's axes, and the signal's length along each.
struct Extents {
  Extents(std::string_view name, const Array& x, const Axes& s, const Axes& given, bool to_real) {
    const int count = s.listed() ? s.listed()->size() : x.ndim();
    for (int i = 0; i < (given.listed() ? given.listed()->size() : count); ++i)
      axes.push_back(
          checked_axis(name, given.listed() ? (*given.listed())[i] : i - count, x.ndim()));
    if (s.listed() && count != axes.size())
      fail(ErrorKind::value, name, ": lengths ", *s.listed(), " do not match axes ", axes);
    for (int i = 0; i < axes.size(); ++i) {
      const int64_t own = x.shape()[axes[i]];
      const int64_t usual = to_real && i + 1 == axes.size() ? 2 * (own - 1) : own;
      lengths.push_back(!s.listed() ? usual : (*s.listed())[i] == -1 ? own : (*s.listed())[i]);
      if (lengths.back() < 1)
        fail(ErrorKind::value, name, ": a transform cannot have length ", lengths.back());
    }
  }

  /// Removes the last few axes that one call can take, and returns them.
  Extents take_group() {
    int first = axes.size() - 1;
    while (first > 0 && axes.size() - first < most_axes &&
           std::count(axes.begin(), axes.end(), axes[first - 1]) == 1)
      --first;
    Extents group = *this;
    group.axes = subset(axes, first, axes.size());
    group.lengths = subset(lengths, first, axes.size());
    lengths = subset(lengths, 0, first);
    axes = subset(axes, 0, first);
    return group;
  }

  Array fitted(Array x, bool halved = false) const {
    for (int i = 0; i < axes.size(); ++i)
      x = with_length(x, static_cast<int>(axes[i]),
                      halved && i + 1 == axes.size() ? lengths[i] / 2 + 1 : lengths[i]);
    return x;
  }

  Dims axes;
  Dims lengths;
};

enum class Signal : std::uint8_t { complex, real, hermitian };

Array transformed(std::string_view name, const Array& a, const Axes& s, const Axes& axes,
                  std::string_view norm, Signal signal, bool backward) {
  // A Hermitian signal's transform is the conjugate of a real one's, the other way.
  const bool inverse = backward != (signal == Signal::hermitian);
  const bool to_real = signal != Signal::complex && inverse;
  const bool from_real = signal != Signal::complex && !inverse;
  if (from_real && is_complex(a.dtype()))
    fail(ErrorKind::type, name, ": needs real numbers, not ", a.dtype());
  Extents rest(name, a, s, axes, to_real);
  if (rest.axes.empty() && signal != Signal::complex)
    fail(ErrorKind::index, name, ": needs at least one axis");
  double count = 1;
  for (const int64_t length : rest.lengths) count *= static_cast<double>(length);
  const int scaled =
      choice_of(name, "norm", norm.empty() ? "backward" : norm, {"forward", "backward", "ortho"});
  const double scale = scaled == 2                 ? 1 / std::sqrt(count)
                       : (scaled == 1) == backward ? 1 / count
                                                   : 1;

  const Transformer transformer(name, a, inverse);
  Array x = signal == Signal::hermitian ? conjugated(a) : a;
  const auto real_group =
      signal != Signal::complex ? std::optional(rest.take_group()) : std::nullopt;
  if (real_group && from_real) x = transformer.from_real(real_group->fitted(x), real_group->axes);
  if (rest.axes.empty() && !real_group) x = transformer.complex(x, {});
  while (!rest.axes.empty()) {
    const Extents group = rest.take_group();
    x = transformer.complex(group.fitted(x), group.axes);
  }
  if (real_group && to_real) {
    const Array result = transformer.to_real(real_group->fitted(x, true), real_group->axes,
                                             real_group->lengths.back(), scale);
    // NumPy keeps float16, unless a transform along another axis has made it complex.
    const bool keeps_half = x.dtype() == float16 && real_group->axes.size() == 1;
    return keeps_half ? result.astype(float16) : result;
  }
  if (signal == Signal::hermitian) x = conj(x);
  return scale == 1 ? x : x * scale;
}

Array frequencies(std::string_view name, int64_t n, double d, MaybeDType dtype, MaybeDevice device,
                  bool halved) {
  if (n < 1) fail(ErrorKind::value, name, ": a transform cannot have length ", n);
  const Device target = device ? *device : default_device();
  const Array steps = iota(halved ? n / 2 + 1 : n, target);
  const Array centred = halved ? steps : where(steps < (n + 1) / 2, steps, steps - n);
  return as(centred * (1 / (static_cast<double>(n) * d)), dtype.value_or(default_float(target)));
}

Array shifted(std::string_view name, const Array& x, const Axes& given, int direction) {
  const Dims axes = given.listed().value_or(first_integers(x.ndim()));
  Dims shifts;
  for (const int64_t axis : axes)
    shifts.push_back(direction * (x.shape()[checked_axis(name, axis, x.ndim())] / 2));
  return roll(x, shifts, axes);
}

}  // namespace

#define NDGPU_DEFINE_LINE(name, signal, backward)                                              \
  Array fft_##name(const Array& a, MaybeInt n, int64_t axis, std::string_view norm) {          \
    if (n && *n < 1) fail(ErrorKind::value, #name ": a transform cannot have length ", *n);    \
    return transformed(#name, a, n ? Axes(*n) : Axes(), axis, norm, Signal::signal, backward); \
  }
#define NDGPU_DEFINE(name, signal, backward)                                                    \
  NDGPU_DEFINE_LINE(name, signal, backward)                                                     \
  Array fft_##name##n(const Array& a, const Axes& s, const Axes& axes, std::string_view norm) { \
    return transformed(#name "n", a, s, axes, norm, Signal::signal, backward);                  \
  }                                                                                             \
  Array fft_##name##2(const Array& a, const Axes& s, const Axes& axes, std::string_view norm) { \
    return transformed(#name "2", a, s, axes.listed().value_or(Dims{-2, -1}), norm,             \
                       Signal::signal, backward);                                               \
  }
NDGPU_DEFINE(fft, complex, false)
NDGPU_DEFINE(ifft, complex, true)
NDGPU_DEFINE(rfft, real, false)
NDGPU_DEFINE(irfft, real, true)
NDGPU_DEFINE_LINE(hfft, hermitian, false)
NDGPU_DEFINE_LINE(ihfft, hermitian, true)
#undef NDGPU_DEFINE
#undef NDGPU_DEFINE_LINE

Array fft_fftfreq(int64_t n, double d, MaybeDType dtype, MaybeDevice device) {
  return frequencies("fftfreq", n, d, dtype, device, false);
}
Array fft_rfftfreq(int64_t n, double d, MaybeDType dtype, MaybeDevice device) {
  return frequencies("rfftfreq", n, d, dtype, device, true);
}
Array fft_fftshift(const Array& x, const Axes& axes) { return shifted("fftshift", x, axes, 1); }
Array fft_ifftshift(const Array& x, const Axes& axes) { return shifted("ifftshift", x, axes, -1); }

}  // namespace ndgpu
