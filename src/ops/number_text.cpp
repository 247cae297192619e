// Numbers as NumPy prints them, with its default options.
#include "ops/number_text.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "ir/element.hpp"

namespace ndgpu::ops {
namespace {

constexpr int array_precision = 8;

/// A finite number as `whole.fraction`, times ten to the `exponent`.
struct Digits {
  std::string whole, fraction;
  int exponent = 0;
};

template <class... Arguments>
std::string characters(Arguments... arguments) {
  std::array<char, 512> text{};  // The largest float64 has 309 digits.
  return {text.data(), std::to_chars(text.begin(), text.end(), arguments...).ptr};
}

Digits split(std::string_view text) {
  const size_t mark = std::min(text.find('e'), text.size());
  const size_t point = std::min(text.find('.'), mark);
  Digits digits{std::string(text.substr(0, point)), std::string(text.substr(point, mark - point))};
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1).erase(0, 1);
  if (mark < text.size()) digits.exponent = std::stoi(std::string(text.substr(mark + 1)));
  return digits;
}

double parsed(std::string_view text) {
  double value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

double rounded(double value, DType dtype) {
  return decode(encode(value, dtype).data(), dtype).real();
}

/// The decimal with the fewest digits that `dtype` rounds to `value`.
double shortest(double value, DType dtype) {
  if (dtype == float64) return value;
  if (dtype == float32)
    return parsed(characters(static_cast<float>(value), std::chars_format::scientific));
  for (int places = 0;; ++places) {
    const double decimal = parsed(characters(value, std::chars_format::scientific, places));
    if (rounded(decimal, dtype) == value) return decimal;
  }
}

/// The digits that identify `value`, cut to `most` places after the point.
Digits digits_of(double value, DType dtype, bool scientific, size_t most = std::string::npos) {
  const auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  Digits digits = split(characters(shortest(value, dtype), format));
  return digits.fraction.size() <= most ? digits
                                        : split(characters(value, format, static_cast<int>(most)));
}

std::string padded(std::string text, size_t width, char filler = ' ') {
  return text.insert(0, width - std::min(width, text.size()), filler);
}

std::string exponent_text(int exponent, size_t width) {
  return (exponent < 0 ? "e-" : "e+") + padded(std::to_string(std::abs(exponent)), width, '0');
}

std::string plus_if(bool wanted, double value) {
  return wanted && (std::isnan(value) || !std::signbit(value)) ? "+" : "";
}

std::string special_text(double value) {
  return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
}

/// From here up a number prints with an exponent; a float64 scalar has a limit of its own.
double positional_limit(DType dtype) {
  return dtype == float16 ? 1e3 : dtype == float32 ? 1e6 : 1e8;
}

bool needs_exponents(std::span<const double> values, DType dtype) {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  return most >= positional_limit(dtype) || least < rounded(1e-4, dtype) ||
         rounded(most / least, dtype) > 1000;
}

std::vector<std::string> aligned_reals(std::span<const double> values, DType dtype,
                                       bool with_plus) {
  const bool scientific = needs_exponents(values, dtype);
  size_t places = 0;
  size_t exponent_width = 2;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = digits_of(value, dtype, scientific, array_precision);
    places = std::max(places, digits.fraction.size());
    if (std::abs(digits.exponent) >= 100) exponent_width = 3;
  }
  std::vector<std::string> texts;
  for (const double value : values) {
    std::string& text = texts.emplace_back(plus_if(with_plus, value));
    if (!std::isfinite(value)) {
      text += special_text(value);
      continue;
    }
    Digits digits = digits_of(value, dtype, scientific, array_precision);
    if (scientific && digits.fraction.size() < places) {
      digits = split(characters(value, std::chars_format::scientific, static_cast<int>(places)));
    }
    digits.fraction.resize(places, scientific ? '0' : ' ');
    text += text_of(digits.whole, '.', digits.fraction,
                    scientific ? exponent_text(digits.exponent, exponent_width) : "");
  }
  return texts;
}

void align_right(std::vector<std::string>& texts, size_t width = 0) {
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text = padded(text, width);
}

std::vector<std::string> aligned_parts(std::span<const Scalar> values, DType dtype,
                                       bool imaginary) {
  std::vector<double> parts;
  for (const Scalar& value : values) parts.push_back(imaginary ? value.imag() : value.real());
  std::vector<std::string> texts = aligned_reals(parts, part_of(dtype), imaginary);
  align_right(texts);
  return texts;
}

/// `point` is what follows a whole number.
std::string real_text(double value, DType dtype, std::string_view point) {
  if (!std::isfinite(value)) return special_text(value);
  const double limit = dtype == float64 ? 1e16 : positional_limit(dtype);
  const bool scientific = value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= limit);
  const Digits digits = digits_of(value, dtype, scientific);
  const std::string text =
      digits.fraction.empty() ? digits.whole : digits.whole + '.' + digits.fraction;
  return scientific ? text + exponent_text(digits.exponent, 2)
                    : text_of(text, digits.fraction.empty() ? point : "");
}

}  // namespace

std::vector<std::string> aligned_texts(std::span<const Scalar> values, DType dtype) {
  std::vector<std::string> texts;
  if (!is_inexact(dtype) || dtype == bfloat16) {
    for (const Scalar& value : values) texts.push_back(scalar_text(value, dtype));
    if (dtype != bfloat16)
      align_right(texts, dtype == bool_ ? std::string_view("False").size() : 0);
    return texts;
  }
  texts = aligned_parts(values, dtype, false);
  if (!is_complex(dtype)) return texts;
  std::vector<std::string> imaginary = aligned_parts(values, dtype, true);
  for (size_t i = 0; i < texts.size(); ++i) {
    texts[i] += imaginary[i].insert(imaginary[i].find_last_not_of(' ') + 1, "j");
  }
  return texts;
}

std::string scalar_text(const Scalar& value, DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::boolean: return value.as<bool>() ? "True" : "False";
    case Kind::signed_integer: return std::to_string(value.as<int64_t>());
    case Kind::unsigned_integer: return std::to_string(value.as<uint64_t>());
    case Kind::real:
      if (dtype != bfloat16 || std::isnan(value.real()))
        return real_text(value.real(), dtype, ".0");
      return text_of(value.real());  // As the package that gives NumPy this dtype prints it.
    case Kind::complex: break;
  }
  std::string imaginary = real_text(value.imag(), part_of(dtype), "") + 'j';
  if (value.real() == 0 && !std::signbit(value.real())) return imaginary;
  return text_of('(', real_text(value.real(), part_of(dtype), ""), plus_if(true, value.imag()),
                 imaginary, ')');
}

}  // namespace ndgpu::ops
