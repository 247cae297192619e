// Compares and classifies elements on the host.
#include "inspect/elements.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "device/poison.hpp"

namespace ndgpu {

HostView HostView::whole(std::string_view bytes, DType dtype) {
  return {bytes, dtype, {{std::ssize(bytes) / itemsize(dtype)}, {1}}};
}

int64_t HostView::offset_of(int64_t element) const {
  int64_t offset = layout.offset;
  for (int axis = layout.rank() - 1; axis > 0; --axis) {
    offset += element % layout.shape[axis] * layout.strides[axis];
    element /= layout.shape[axis];
  }
  return layout.rank() == 0 ? offset : offset + element * layout.strides[0];
}

bool HostView::is_poison(int64_t element) const {
  const int size = itemsize(dtype);
  return bytes.substr(offset_of(element) * size, size).find_first_not_of(poison) ==
         std::string_view::npos;
}

std::string HostView::place_of(int64_t element) const {
  std::string text;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    text.insert(0, text_of(axis == 0 ? "" : ", ", element % layout.shape[axis]));
    element /= layout.shape[axis];
  }
  return '[' + text + ']';
}

double HostView::largest() const {
  double most = 0;
  for (int64_t element = layout.size() - 1; element >= 0; --element) {
    const Scalar it = at(element);
    if (finiteness_of(it) == Finiteness::finite)
      most = std::max({most, std::abs(it.real()), std::abs(it.imag())});
  }
  return most;
}

Finiteness finiteness_of(const Scalar& value) {
  return std::isnan(value.real()) || std::isnan(value.imag())   ? Finiteness::nan
         : std::isinf(value.real()) || std::isinf(value.imag()) ? Finiteness::infinite
                                                                : Finiteness::finite;
}

Finiteness finiteness_of(const HostView& view) {
  Finiteness worst = Finiteness::finite;
  for (int64_t element = view.layout.size() - 1; is_inexact(view.dtype) && element >= 0;
       --element) {
    const Finiteness it = finiteness_of(view.at(element));
    if (it > worst && !view.is_poison(element)) worst = it;
  }
  return worst;
}

std::optional<int64_t> first_difference(const HostView& a, const HostView& b,
                                        std::optional<double> scale) {
  if (a.bytes == b.bytes) return {};
  const bool wide = needs_float64(a.dtype);
  const double tolerance = is_half(a.dtype) ? 0.02 : wide ? 1e-9 : 1e-3;
  const double tiny = a.dtype == float16 ? 1e-4 : wide ? 1e-305 : 1e-36;
  for (int64_t element = 0, count = a.layout.size(); element < count; ++element) {
    const Scalar x = a.at(element);
    const Scalar y = b.at(element);
    const std::complex p(x.real(), x.imag());
    const std::complex q(y.real(), y.imag());
    if (p == q && x.bits() == y.bits()) continue;
    if (!is_inexact(a.dtype) || finiteness_of(x) != finiteness_of(y)) return element;
    if (finiteness_of(x) == Finiteness::nan ||
        (is_complex(a.dtype) && finiteness_of(x) == Finiteness::infinite))
      continue;
    if (!scale ||
        !(std::abs(p - q) <= tolerance * std::max({std::abs(p), std::abs(q), *scale}) + tiny) ||
        finiteness_of(x) == Finiteness::infinite) {
      return element;
    }
  }
  return {};
}

}  // namespace ndgpu
