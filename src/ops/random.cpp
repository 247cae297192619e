// Random arrays. Each element is a function of its position, so it fuses into whatever uses it.
#include <cmath>
#include <numbers>
#include <random>

#include "ir/host_formulas.hpp"
#include "ops/selection.hpp"
#include "runtime/turns.hpp"

namespace ndgpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

using namespace ops;

/// The high half of the counter keeps these uses of Philox apart from any stream.
uint64_t derived_key(uint64_t key, uint64_t number, uint64_t purpose) {
  const host::Block block = host::philox(number, purpose, key);
  return host::joined_words(block.a, block.b);
}

uint64_t system_seed() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>()(source);
}

/// One call's samples: their shape, device and dtype, and the generator that they come from.
class Sampler {
 public:
  Sampler(std::string_view name, Generator& generator, std::initializer_list<Operand> parameters,
          const Axes& size, MaybeDevice device, MaybeDType dtype = {})
      : name_(name),
        generator_(generator),
        shape_(size.listed().value_or(Dims{})),
        device_(device ? *device : common_device(name, parameters)),
        dtype_(dtype.value_or(default_float(device_))) {
    for (const Operand& it : parameters) {
      if (it.array() != nullptr) shape_ = broadcast_shapes(shape_, it.array()->shape());
    }
    if (size.listed() && shape_ != *size.listed())
      fail(ErrorKind::value, name, ": the parameters do not broadcast to size ", *size.listed());
    check_shape(name, shape_, uint64);
    if (dtype_ != float32 && dtype_ != float64)
      fail(ErrorKind::type, name, ": gives float32 or float64, not ", dtype_);
  }

  Array bits(DType word) const {
    const Layout positions = c_layout(shape_);
    const auto [key, first] = take_blocks(word);
    return words(word, {index_argument(positions), key, first});
  }

  /// From 0 up to 1, on an even grid.
  Array uniform() const {
    return dtype_ == float32 ? (bits(uint32) >> 8).astype(float32) * 0x1p-24
                             : (bits(uint64) >> 11).astype(float64) * 0x1p-53;
  }

  /// Subtracting from 0 avoids a result of -0.
  Array exponential() const { return 0 - log(open_unit(bits(word()))); }

  /// Box and Muller, 1958. Two neighbours share a radius, and their angles are a quarter turn
  /// apart.
  Array normal() const {
    const int width = 8 * itemsize(word());
    // As arrays, these are one argument of the kernel for both of their uses.
    const auto spread = [&](const Argument& scalar) {
      return device_.engine().record({Primitive::map, Op::copy, uint64}, {&scalar, 1},
                                     c_layout(shape_), uint64, Mutability::writable);
    };
    const auto scalars = take_blocks(word());
    const Array key = spread(scalars[0]);
    const Array first = spread(scalars[1]);
    const Array positions = reshape(iota(Layout{shape_, {}}.size(), device_), shape_);
    const auto word_at = [&](const Array& place) {
      return words(word(), {argument_of(place), argument_of(key), argument_of(first)});
    };
    const Array leader = call(name_, Op::first_of_pair, uint64, {positions});
    const Array unit = open_unit(word_at(leader));
    const Array turn = word_at(call(name_, Op::second_of_pair, uint64, {positions}))
                           .astype(width == 32 ? int32 : int64);
    const Array angle = turn.astype(dtype_) * std::ldexp(2 * std::numbers::pi, -width) -
                        (as(positions, uint64) != leader).astype(dtype_) * (std::numbers::pi / 2);
    // The CPU has vector code only for the plain functions.
    if (device_.engine().is_cpu()) return sqrt(0 - 2 * log(unit)) * cos(angle);
    return call(name_, Op::draw_radius, dtype_, {unit}) *
           call(name_, Op::draw_cosine, dtype_, {angle});
  }

  /// A small shape is raised by one, and the sample scaled back. This is the logarithm of that
  /// scale.
  Array log_scale(const Array& shape) const {
    return as_result(where(shape < 1, ratio_where(shape > 0, -exponential(), shape, -infinity), 0));
  }
  Array raised_gamma(const Array& shape) const {
    return call(name_, Op::draw_gamma, dtype_, {where(shape < 1, shape + 1, shape), uniform()});
  }
  Array gamma(const Operand& shape) const {
    const Array checked = get_non_negative("shape", shape);
    const Array raised = raised_gamma(checked);
    return raised * exp(log_scale(checked));
  }

  Array parameter(const Operand& given) const {
    const Array* array = given.array();
    return array != nullptr ? as(*array, dtype_) : asarray(given.scalar(), dtype_, device_);
  }
  /// These two throw for a value out of range, and as in NumPy let a NaN through. An array's check
  /// waits for it.
  Array get_non_negative(std::string_view what, const Operand& given) const {
    const Array* array = given.array();
    if (array != nullptr ? any(*array < 0).item<bool>() : given.scalar().real() < 0)
      fail(ErrorKind::value, name_, ": ", what, " must not be negative");
    return parameter(given);
  }
  Array get_positive(std::string_view what, const Operand& given) const {
    const Array* array = given.array();
    if (array != nullptr ? any(*array <= 0).item<bool>() : given.scalar().real() <= 0)
      fail(ErrorKind::value, name_, ": ", what, " must be positive");
    // A device without float64 would round a tiny value to 0.
    return dtype_ == float32 ? maximum(parameter(given), std::numeric_limits<float>::min())
                             : parameter(given);
  }

  int64_t size() const { return Layout{shape_, {}}.size(); }
  DType dtype() const { return dtype_; }
  Device device() const { return device_; }

 private:
  DType word() const { return dtype_ == float32 ? uint32 : uint64; }

  /// Reserves a word for each sample, and returns the key and the first of their blocks.
  std::array<Argument, 2> take_blocks(DType word) const {
    const auto [key, first] =
        device_.engine().draw(generator_, ceil_div(Layout{shape_, {}}.size(), 16 / itemsize(word)));
    return {{{AccessKind::scalar, uint64, nullptr, nullptr, key},
             {AccessKind::scalar, uint64, nullptr, nullptr, first}}};
  }

  Array words(DType word, const std::array<Argument, 3>& inputs) const {
    return device_.engine().record(
        {Primitive::map, word == uint32 ? Op::random32 : Op::random64, uint64}, inputs,
        c_layout(shape_), word, result_mutability(shape_.size()));
  }

  /// Above 0, and at most 1. With all the bits, its logarithm has a longer tail.
  Array open_unit(const Array& words) const {
    return (words.astype(dtype_) + 0.5) * std::ldexp(1, -8 * itemsize(word()));
  }

  std::string_view name_;
  Generator& generator_;
  Dims shape_;
  Device device_;
  DType dtype_;
};

/// NumPy's limit, ten deviations below the largest int64.
constexpr double largest_poisson_mean = 9.223372006484771e18;

/// One end of the range of `integers`: a number, or an array. As in NumPy, a float is truncated.
class IntegerBound {
 public:
  explicit IntegerBound(const Operand& given) {
    if (const Array* it = given.array()) {
      array_ = is_inexact(it->dtype()) ? trunc(*it) : *it;
      return;
    }
    const Scalar& value = given.scalar();
    const double whole = std::trunc(value.real());
    if (value.kind() < Kind::real && !value.is_huge()) {
      number_ = exact(value);
    } else if (whole > -0x1p63 && whole <= 0x1p64) {
      number_ = static_cast<Wide>(whole);
    } else {
      number_ = whole == -0x1p63 && !value.is_huge() ? -(Wide{1} << 63) : out_of_range;
    }
  }

  const MaybeArray& array() const { return array_; }
  Wide number() const { return number_; }
  /// For comparisons, which are exact between any two integer types.
  Operand get_operand() const { return array_ ? Operand(*array_) : to_scalar(number_); }
  /// The value modulo 2^64, as uint64. `result` says which 64-bit type holds a float.
  Array get_bits(DType result, Device device) const {
    if (!array_) return asarray(static_cast<uint64_t>(number_), uint64, device);
    return as(is_inexact(array_->dtype()) && result != uint64 ? as(*array_, int64) : *array_,
              uint64);
  }

  static Scalar to_scalar(Wide value) {
    if (value < 0) return static_cast<int64_t>(value);
    return value >> 64 == 0 ? static_cast<uint64_t>(value)
                            : Scalar::huge_integer(static_cast<double>(value));
  }

 private:
  static constexpr Wide out_of_range = Wide{1} << 65;
  MaybeArray array_;
  Wide number_ = 0;
};

/// Positions on an axis, drawn by the chances `p`.
Array weighted_positions(Generator& generator, const Array& p, const Dims& size, bool replace) {
  const Array chances = as(p, default_float(p.device()));
  const auto facts =
      stack({min(chances), sum(chances), sum(chances > 0)}).to_device("cpu").to_vector<double>();
  const double tolerance = p.dtype() == float64 ? 1.5e-8 : 3.5e-4;
  if (std::isnan(facts[1]) || facts[0] < 0 || std::abs(facts[1] - 1) > tolerance) {
    fail(ErrorKind::value, "choice: the chances must not be negative, and must sum to 1, not ",
         facts[1]);
  }
  if (replace) {
    // Rounding must not let the totals fall, or give an element of no chance a step of its own.
    const Array totals = cumulative_max(where(chances > 0, cumsum(chances), 0));
    return searchsorted(totals(Slice{0, -1}) / totals(-1),
                        random_random(generator, size, {}, p.device()), "right");
  }
  const int64_t count = Layout{size, {}}.size();
  if (facts[2] < static_cast<double>(count))
    fail(ErrorKind::value, "choice: ", count, " are wanted, and only ", facts[2],
         " have any chance");
  // Efraimidis and Spirakis, 2006: the first to arrive, in a race at these rates. The times are
  // logarithms, since the quotient by a tiny rate would overflow.
  const Array times = log(random_standard_exponential(generator, p.shape(), {}, p.device())) -
                      log(where(chances > 0, chances, 1));
  return reshape(argsort(where(chances > 0, times, infinity))(Slice{0, count}), size);
}

Array shuffled_positions(Generator& generator, int64_t count, Device device) {
  return argsort(random_bits(generator, Dims{count}, uint64, device));
}

/// `count` distinct positions below `length`, in random order, in memory proportional to `count`.
Array draw_distinct_positions(Generator& generator, int64_t length, int64_t count, Device device) {
  if (length <= 4096 || length / 16 < count)
    return shuffled_positions(generator, length, device)(Slice{0, count});
  // Rejection sampling: the first `count` distinct values of a sequence of draws. Each is a repeat
  // with probability at most 1/16, so this many fall short with probability below 2^-100.
  const int64_t draw_count = count + count / 2 + 32;
  const Array draws = random_integers(generator, length, {}, draw_count, {}, false, device);
  const Array order = argsort(draws);
  const Array sorted = gather_along(draws, order, 0);
  const Array is_first = (iota(draw_count, device) == 0) | (sorted != roll(sorted, {1}));
  return gather_along(draws, sort(where(is_first, order, draw_count - 1))(Slice{0, count}), 0);
}

/// What to draw from: an array along one axis, or the integers below a number.
struct Population {
  Population(std::string_view name, const Operand& a, int64_t axis, MaybeDevice requested)
      : device(requested ? *requested : common_device(name, std::array{a})) {
    if (a.array() != nullptr && a.array()->ndim() > 0) {
      lines.emplace(name, *a.array(), axis);
      length = lines->length();
      device = a.array()->device();
      return;
    }
    const Scalar count = scalar_of(a);
    if (count.kind() >= Kind::real || count.real() < 0 || !fits(count, int64))
      fail(ErrorKind::value, name, ": needs an array or a count that fits in int64, not ",
           count.real());
    length = count.as<int64_t>();
  }

  std::optional<Lines> lines;
  int64_t length = 0;
  Device device;
};

}  // namespace

Generator::Generator(std::optional<uint64_t> seed)
    : Generator(derived_key(seed ? *seed : system_seed(), 0, 3), 0, 0) {
  refuse_in_capture("seeding a generator");
}

uint64_t Generator::check_seed(int64_t seed) {
  if (seed < 0) fail(ErrorKind::value, "seed: ", seed, " is negative");
  return seed;
}

Generator Generator::spawn() {
  refuse_in_capture("spawning a generator");
  return {derived_key(key(), std::atomic_ref(state_->children).fetch_add(1), 4), 0, 0};
}

uint64_t Generator::take_blocks(uint64_t count) {
  return std::atomic_ref(state_->counter).fetch_add(count);
}

Array random_bits(Generator& generator, const Axes& size, MaybeDType dtype, MaybeDevice device) {
  const DType word = dtype.value_or(uint64);
  if (word != uint32 && word != uint64)
    fail(ErrorKind::type, "bits: gives uint32 or uint64, not ", word);
  return Sampler("bits", generator, {}, size, device).bits(word);
}

Array random_random(Generator& generator, const Axes& size, MaybeDType dtype, MaybeDevice device) {
  return Sampler("random", generator, {}, size, device, dtype).uniform();
}

Array random_uniform(Generator& generator, const Operand& low, const Operand& high,
                     const Axes& size, MaybeDevice device) {
  const Sampler sampler("uniform", generator, {low, high}, size, device);
  if (low.array() == nullptr && high.array() == nullptr &&
      !std::isfinite(high.scalar().real() - low.scalar().real())) {
    fail(ErrorKind::overflow, "uniform: high - low is not finite for low = ", low.scalar().real(),
         " and high = ", high.scalar().real());
  }
  const Array start = sampler.parameter(low);
  return start + (sampler.parameter(high) - start) * sampler.uniform();
}

Array random_integers(Generator& generator, const Operand& low, const MaybeOperand& high,
                      const Axes& size, MaybeDType dtype, bool endpoint, MaybeDevice device) {
  const Operand first = high ? low : Operand(0);
  const Operand end = high.value_or(low);
  const Sampler sampler("integers", generator, {first, end}, size, device);
  const DType result = dtype.value_or(int64);
  if (is_inexact(result)) fail(ErrorKind::type, "integers: cannot give ", result);
  if (sampler.size() == 0) return sampler.bits(uint64).astype(result);
  const auto drawn = [&](const Operand& start, const Operand& range) {
    const Array offsets = call("integers", Op::random_below, uint64, {sampler.bits(uint64), range});
    return call("integers", Op::add, uint64, {offsets, start}).astype(result);
  };
  const auto refuse = [&] {
    fail(ErrorKind::value, "integers: the range must not be empty, and must fit in ", result);
  };
  const auto limit = [&](Op op) {
    return exact(result == bool_ ? Scalar(op == Op::minimum ? 1 : 0)
                                 : decode(encode(identity_of(op, result), result).data(), result));
  };
  const Wide lowest = limit(Op::maximum);
  const Wide highest_end = limit(Op::minimum) + (endpoint ? 0 : 1);
  const IntegerBound start(first);
  const IntegerBound stop(end);
  if ((!start.array() && start.number() < lowest) || (!stop.array() && stop.number() > highest_end))
    refuse();
  if (start.array() || stop.array()) {
    Array valid = (endpoint ? less_equal : less)(start.get_operand(), stop.get_operand(), nullptr);
    if (start.array()) valid = valid & (*start.array() >= IntegerBound::to_scalar(lowest));
    if (stop.array()) valid = valid & (*stop.array() <= IntegerBound::to_scalar(highest_end));
    if (!all(valid).item<bool>()) refuse();
    const Array bits = start.get_bits(result, sampler.device());
    return drawn(bits, stop.get_bits(result, sampler.device()) - bits + (endpoint ? 1 : 0));
  }
  const Wide last = stop.number() - (endpoint ? 0 : 1);
  if (last < start.number()) refuse();
  Array values = drawn(static_cast<uint64_t>(start.number()),
                       static_cast<uint64_t>(last - start.number() + 1));
  return result == uint64
             ? values
             : within(values, static_cast<int64_t>(start.number()), static_cast<int64_t>(last));
}

Array random_standard_normal(Generator& generator, const Axes& size, MaybeDType dtype,
                             MaybeDevice device) {
  return Sampler("standard_normal", generator, {}, size, device, dtype).normal();
}

Array random_normal(Generator& generator, const Operand& loc, const Operand& scale,
                    const Axes& size, MaybeDevice device) {
  const Sampler sampler("normal", generator, {loc, scale}, size, device);
  const Array spread = sampler.get_non_negative("scale", scale);
  return sampler.parameter(loc) + spread * sampler.normal();
}

Array random_lognormal(Generator& generator, const Operand& mean, const Operand& sigma,
                       const Axes& size, MaybeDevice device) {
  return exp(random_normal(generator, mean, sigma, size, device));
}

Array random_standard_exponential(Generator& generator, const Axes& size, MaybeDType dtype,
                                  MaybeDevice device) {
  return Sampler("standard_exponential", generator, {}, size, device, dtype).exponential();
}

Array random_exponential(Generator& generator, const Operand& scale, const Axes& size,
                         MaybeDevice device) {
  const Sampler sampler("exponential", generator, {scale}, size, device);
  const Array spread = sampler.get_non_negative("scale", scale);
  return spread * sampler.exponential();
}

Array random_standard_gamma(Generator& generator, const Operand& shape, const Axes& size,
                            MaybeDType dtype, MaybeDevice device) {
  return Sampler("standard_gamma", generator, {shape}, size, device, dtype).gamma(shape);
}

Array random_gamma(Generator& generator, const Operand& shape, const Operand& scale,
                   const Axes& size, MaybeDevice device) {
  const Sampler sampler("gamma", generator, {shape, scale}, size, device);
  const Array spread = sampler.get_non_negative("scale", scale);
  return spread * sampler.gamma(shape);
}

Array random_chisquare(Generator& generator, const Operand& df, const Axes& size,
                       MaybeDevice device) {
  const Sampler sampler("chisquare", generator, {df}, size, device);
  const Array half = sampler.get_positive("df", df) / 2;
  const Array raised = sampler.raised_gamma(half);
  return 2 * raised * exp(sampler.log_scale(half));
}

Array random_beta(Generator& generator, const Operand& a, const Operand& b, const Axes& size,
                  MaybeDevice device) {
  const Sampler sampler("beta", generator, {a, b}, size, device);
  const Array first_shape = sampler.get_positive("a", a);
  const Array second_shape = sampler.get_positive("b", b);
  // In logarithms, since both gammas of small shapes may underflow. Those of their scales may
  // overflow too, so they are in units of 1 / `least`.
  const Array least = minimum(minimum(first_shape, second_shape), 1);
  const auto draw_gamma = [&](const Array& shape) {
    const Array raised = sampler.raised_gamma(shape);
    return std::pair(raised, where(shape < 1, -sampler.exponential() * (least / shape), 0));
  };
  const auto [first, first_log_scale] = draw_gamma(first_shape);
  const auto [second, second_log_scale] = draw_gamma(second_shape);
  return expit(log(first / second) + (first_log_scale - second_log_scale) / least);
}

Array random_poisson(Generator& generator, const Operand& lam, const Axes& size,
                     MaybeDevice device) {
  const Sampler sampler("poisson", generator, {lam}, size, device);
  require_range("poisson", "lam", lam, 0, largest_poisson_mean);
  return call("poisson", Op::draw_poisson, sampler.dtype(),
              {sampler.parameter(lam), sampler.uniform()})
      .astype(int64);
}

Array random_binomial(Generator& generator, const Operand& n, const Operand& p, const Axes& size,
                      MaybeDevice device) {
  const Sampler sampler("binomial", generator, {n, p}, size, device);
  require_range("binomial", "n", n, 0, 0x1p63);
  require_range("binomial", "p", p, 0, 1);
  const Array chance = sampler.parameter(p);
  // As integers, since a float does not hold every count.
  const Array trials = array_of(n, chance, int64);
  const Array rarer = call("binomial", Op::draw_binomial, sampler.dtype(),
                           {trials, minimum(chance, 1 - chance), sampler.uniform()})
                          .astype(int64);
  return as_result(where(chance > 0.5, trials - rarer, rarer));
}

Array random_choice(Generator& generator, const Operand& a, const Axes& size, bool replace,
                    const MaybeArray& p, int64_t axis, MaybeDevice device) {
  const auto [lines, length, target] = Population("choice", a, axis, p ? p->device() : device);
  const Dims shape = size.listed().value_or(Dims{});
  check_shape("choice", shape, int64);
  const int64_t count = Layout{shape, {}}.size();
  if (count > length && (!replace || length == 0))
    fail(ErrorKind::value, "choice: cannot draw ", count, " from ", length,
         replace ? "" : " without replacement");
  if (p && p->shape() != Dims{length})
    fail(ErrorKind::value, "choice: chances of shape ", p->shape(), " do not match size ", length);
  const Array positions =
      count == 0 ? zeros(shape, int64, target)
      : p        ? weighted_positions(generator, *p, shape, replace)
      : replace  ? random_integers(generator, length, {}, shape, {}, false, target)
                 : reshape(draw_distinct_positions(generator, length, count, target), shape);
  return lines ? take(lines->array, positions, lines->axis)
               : as_result(within(positions.copy(), 0, length - 1));
}

Array random_permutation(Generator& generator, const Operand& x, int64_t axis, MaybeDevice device) {
  const auto [lines, length, target] = Population("permutation", x, axis, device);
  const Array order = shuffled_positions(generator, length, target);
  return lines ? take(lines->array, order, lines->axis) : order;
}

void random_shuffle(Generator& generator, const Array& x, int64_t axis) {
  require_rank("shuffle", x, 1, max_rank);
  assign(x, random_permutation(generator, x, axis));
}

}  // namespace ndgpu
