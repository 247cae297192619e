// Arrays as NumPy prints them: nested brackets, wrapped lines, and only the edges of a large one.
#include <ostream>

#include "core/error.hpp"
#include "core/layout.hpp"
#include "ops/map.hpp"
#include "ops/number_text.hpp"

namespace ndgpu {
namespace {

constexpr int64_t summary_threshold = 1000;
constexpr int64_t edge_items = 3;
constexpr int64_t line_width = 75;

bool is_cut(const Array& array, int axis) {
  return array.size() > summary_threshold && array.shape()[axis] > 2 * edge_items;
}

/// The elements that are printed, in C order. Only those leave the device.
std::vector<Scalar> shown_values(const Array& array) {
  Layout edges{{}, {}, array.layout().offset};
  const auto add_axis = [&](int64_t extent, int64_t stride) {
    if (extent == 1) return;
    edges.shape.push_back(extent);
    edges.strides.push_back(stride);
  };
  for (int axis = 0; axis < array.ndim(); ++axis) {
    const int64_t extent = array.shape()[axis];
    const int64_t stride = array.layout().strides[axis];
    if (is_cut(array, axis)) add_axis(2, (extent - edge_items) * stride);
    add_axis(is_cut(array, axis) ? edge_items : extent, stride);
  }
  const Array shown(array, edges, Mutability::read_only);
  std::vector<std::byte> bytes(shown.nbytes());
  shown.copy_to_host(bytes.data());
  std::vector<Scalar> values;
  for (size_t i = 0; i < bytes.size(); i += itemsize(array.dtype()))
    values.push_back(decode(&bytes[i], array.dtype()));
  return values;
}

class Printer {
 public:
  /// The text starts after `indent` other characters, and must leave room for `suffix` more.
  static std::string print(const Array& array, std::string_view comma, int64_t indent,
                           int64_t suffix) {
    if (array.size() == 0) return "[]";
    Printer printer(array, comma);
    if (array.ndim() > 0) return printer.block(0, indent + 1, line_width - suffix);
    return printer.words_.front().substr(printer.words_.front().find_first_not_of(' '));
  }

 private:
  Printer(const Array& array, std::string_view comma)
      : array_(array),
        comma_(comma),
        words_(ops::aligned_texts(shown_values(array), array.dtype())) {}

  std::string block(int axis, int64_t indent, int64_t width) {
    const bool cut = is_cut(array_, axis);
    const int64_t count = cut ? 2 * edge_items + 1 : array_.shape()[axis];
    const int below = array_.ndim() - 1 - axis;
    std::string text = "[";
    int64_t column = indent;
    for (int64_t i = 0; i < count; ++i) {
      const std::string word = cut && i == edge_items ? "..."
                               : below > 0            ? block(axis + 1, indent + 1, width - 1)
                                                      : words_[next_++];
      if (i > 0) text += comma_;
      if (i > 0 && (below > 0 || column + std::ssize(word) > width - 1)) {
        text.erase(text.find_last_not_of(' ') + 1)
            .append(std::max(below, 1), '\n')
            .append(indent, ' ');
        column = indent;
      } else if (i > 0) {
        text += ' ';
      }
      text += word;
      column += std::ssize(word) + std::ssize(comma_) + 1;
    }
    return text + ']';
  }

  const Array& array_;
  std::string_view comma_;
  std::vector<std::string> words_;
  size_t next_ = 0;
};

}  // namespace

std::string array_str(const Array& array) {
  return array.ndim() == 0 ? ops::scalar_text(array.item(), array.dtype())
                           : Printer::print(array, "", 0, 0);
}

std::string array_repr(const Array& array) {
  constexpr std::string_view opening = "array(";
  const std::string text = text_of(opening, Printer::print(array, ",", opening.size(), 1));
  const DType dtype = array.dtype();
  const bool empty = array.size() == 0;
  const bool implied =
      !empty && (dtype == bool_ || dtype == int64 || dtype == float64 || dtype == complex128);
  const bool with_shape = array.size() > summary_threshold || (empty && array.ndim() > 1);
  if (implied && !with_shape) return text + ')';
  const std::string extras =
      text_of(with_shape ? text_of("shape=", array.shape(), implied ? "" : ", ") : "",
              implied ? "" : text_of("dtype=", dtype), ')');
  const bool fits = text.size() - (text.rfind('\n') + 1) + 2 + extras.size() <= line_width;
  return text_of(text, fits ? ", " : ",\n" + std::string(opening.size(), ' '), extras);
}

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  return stream << array_str(array);
}

}  // namespace ndgpu
