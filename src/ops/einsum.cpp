// NumPy's einsum. Each operand becomes a view with an axis for every label, of one element where it
// lacks the label, and those are contracted in pairs.
#include "ops/contraction.hpp"
#include "ops/einsum_path.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// A letter, or for an axis of the ellipsis its place counted from the end, which is negative.
using Term = std::vector<int>;

class Einsum {
 public:
  Einsum(std::string_view subscripts, const Arrays& operands)
      : subscripts_(subscripts), dtype_(common_dtype("einsum", operands)) {
    if (operands.size() > max_rank)
      refuse("there are ", operands.size(), " operands, and at most 64 are supported");
    const std::vector<Term> terms = parse(operands);
    // The output's labels come first, so that they end up in its order.
    labels_ = terms.back();
    output_rank_ = static_cast<int>(labels_.size());
    extents_ = Dims::filled(std::min(output_rank_, max_rank), 1);
    for (size_t i = 0; i < operands.size(); ++i) measure(terms[i], operands[i].shape());
    for (size_t i = 0; i < operands.size(); ++i) tensors_.push_back(spread(terms[i], operands[i]));
  }

  Path best_path() const {
    std::vector<Mask> sets;
    for (const Array& it : tensors_) sets.push_back(labels_of(it));
    return find_path(sets, output(), extents_);
  }

  Array run(const Path& path, ResultOrder order) {
    const bool is_view = tensors_.size() == 1 && (labels_of(tensors_[0]) & ~output()) == 0;
    // NumPy rounds only the result, so an intermediate one must not overflow a 16-bit float.
    const DType computed = has_intermediates() ? accumulator(dtype_) : dtype_;
    for (Array& it : tensors_) it = as(it, computed);
    for (size_t i = 0; i < tensors_.size(); ++i) sum_own_labels(i);
    for (const auto& [i, j] : path) {
      if (i < 0 || j <= i || j >= std::ssize(tensors_))
        refuse("the path has no use for (", i, ", ", j, ')');
      const Array a = tensors_[i];
      const Array b = tensors_[j];
      tensors_.erase(tensors_.begin() + j);
      tensors_.erase(tensors_.begin() + i);
      const Mask summed = labels_of(a) & ~needed_beside(tensors_.size());
      tensors_.push_back(expand_dims(
          ops::contract("einsum", a, b, summed, tensors_.empty() ? order : ResultOrder::fastest),
          axes_in(summed)));
    }
    if (tensors_.size() != 1) refuse("the path leaves ", tensors_.size(), " operands");
    const Array result = as(
        view_of(tensors_[0], permuted(tensors_[0].layout(), first_integers(output_rank_))), dtype_);
    if (order == ResultOrder::c && !result.is_contiguous()) return result.copy();
    return is_view && output_rank_ > 0 ? result : as_result(result);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::value, "einsum: in '", subscripts_, "', ", parts...);
  }

  static std::string name_of(int label) {
    return label < 0 ? "the ellipsis" : text_of('\'', static_cast<char>(label), '\'');
  }

  /// An ellipsis stands for what is left of `rank` axes, or with none for `ellipsis_rank_` of them.
  Term read_term(std::string_view text, std::optional<int> rank) {
    const size_t dots = text.find("...");
    Term term;
    for (size_t i = 0; i < text.size(); i += i == dots ? 3 : 1) {
      const int lower = text[i] | ('a' - 'A');
      if (i != dots && (lower < 'a' || lower > 'z'))
        refuse("subscripts must be letters, with at most one '...' in a term");
      if (i != dots) term.push_back(text[i]);
    }
    const int count = dots == text.npos ? 0
                      : rank            ? *rank - static_cast<int>(term.size())
                                        : ellipsis_rank_;
    if (rank && (count < 0 || std::ssize(term) + count != *rank))
      refuse("'", text, "' does not match an operand of ", *rank, " axes");
    if (!rank && count < ellipsis_rank_)
      refuse("the output needs '...' for the axes that the operands have there");
    ellipsis_rank_ = std::max(ellipsis_rank_, count);
    for (int place = 1; place <= count; ++place)
      term.insert(term.begin() + static_cast<int>(dots), -place);
    return term;
  }

  /// The operands' terms, then the output's.
  std::vector<Term> parse(const Arrays& operands) {
    std::string text(subscripts_);
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    const std::string_view inputs = std::string_view(text).substr(0, arrow);
    const size_t count = std::ranges::count(inputs, ',') + 1;
    if (count != operands.size())
      refuse("there are ", count, " terms for ", operands.size(), " operands");
    std::vector<Term> terms;
    for (size_t start = 0; terms.size() < count;) {
      const size_t end = inputs.find(',', start);
      terms.push_back(read_term(inputs.substr(start, end - start), operands[terms.size()].ndim()));
      start = end + 1;
    }
    std::string output = arrow == text.npos ? "..." : text.substr(arrow + 2);
    for (char letter = 'A'; letter <= 'z' && arrow == text.npos; ++letter) {
      if (std::ranges::count(inputs, letter) == 1) output += letter;
    }
    terms.push_back(read_term(output, std::nullopt));
    for (const int label : terms.back()) {
      if (label < 0) continue;
      if (std::ranges::count(terms.back(), label) > 1)
        refuse("the output repeats ", name_of(label));
      if (!inputs.contains(static_cast<char>(label)))
        refuse("no operand has the output's ", name_of(label));
    }
    return terms;
  }

  int axis_of(int label) const {
    return static_cast<int>(std::ranges::find(labels_, label) - labels_.begin());
  }

  void measure(const Term& term, const Dims& shape) {
    for (int i = 0; i < shape.size(); ++i) {
      const int axis = axis_of(term[i]);
      if (std::max(axis + 1, output_rank_) > max_rank) refuse("there are more than 64 labels");
      if (axis == std::ssize(labels_)) {
        labels_.push_back(term[i]);
        extents_.push_back(1);
      }
      const int64_t on_diagonal = shape[std::ranges::find(term, term[i]) - term.begin()];
      const bool broadcasts = shape[i] == 1 || extents_[axis] == 1 || shape[i] == extents_[axis];
      if (shape[i] != on_diagonal || !broadcasts)
        refuse(name_of(term[i]), " has sizes ", broadcasts ? on_diagonal : extents_[axis], " and ",
               shape[i]);
      if (shape[i] != 1) extents_[axis] = shape[i];
    }
  }

  /// A label that repeats takes the diagonal.
  Array spread(const Term& term, const Array& x) const {
    Layout layout{Dims::filled(extents_.size(), 1), Dims::filled(extents_.size(), 0),
                  x.layout().offset};
    for (int i = 0; i < x.ndim(); ++i) {
      layout.shape[axis_of(term[i])] = x.shape()[i];
      layout.strides[axis_of(term[i])] += x.layout().strides[i];
    }
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (layout.shape[axis] == 1) layout.strides[axis] = 1;
    }
    return view_of(x, layout);
  }

  static Mask labels_of(const Array& tensor) {
    Mask labels = 0;
    for (int axis = 0; axis < tensor.ndim(); ++axis)
      labels |= tensor.shape()[axis] != 1 ? bit(axis) : 0;
    return labels;
  }

  static Dims axes_in(Mask labels) {
    Dims axes;
    for (const int axis : Members(labels)) axes.push_back(axis);
    return axes;
  }

  Mask output() const { return output_rank_ == max_rank ? ~Mask{0} : bit(output_rank_) - 1; }

  /// The labels of the output, and of every tensor but this one.
  Mask needed_beside(size_t tensor) const {
    Mask needed = output();
    for (size_t i = 0; i < tensors_.size(); ++i) needed |= i != tensor ? labels_of(tensors_[i]) : 0;
    return needed;
  }

  Mask get_own_labels(size_t tensor) const {
    return labels_of(tensors_[tensor]) & ~needed_beside(tensor);
  }

  bool has_intermediates() const {
    return tensors_.size() > 2 ||
           (tensors_.size() == 2 && (get_own_labels(0) | get_own_labels(1)) != 0);
  }

  void sum_own_labels(size_t tensor) {
    const Mask own = get_own_labels(tensor);
    if (own != 0)
      tensors_[tensor] =
          sum(tensors_[tensor],
              {.axis = axes_in(own), .keepdims = true, .dtype = tensors_[tensor].dtype()});
  }

  std::string_view subscripts_;
  DType dtype_;
  int ellipsis_rank_ = 0;
  int output_rank_ = 0;
  Term labels_;
  Dims extents_;
  Arrays tensors_;
};

}  // namespace

Array einsum(std::string_view subscripts, const Arrays& operands, const MaybeArray& path,
             std::string_view order) {
  const auto wanted = static_cast<ResultOrder>(choice_of("einsum", "order", order, {"C", "K"}));
  Einsum it(subscripts, operands);
  if (!path) return it.run(it.best_path(), wanted);
  if (path->size() != 0 &&
      (path->ndim() != 2 || path->shape()[1] != 2 || !is_integer(path->dtype())))
    fail(ErrorKind::value, "einsum: a path is a list of pairs of integers, not ", path->dtype(),
         " of shape ", path->shape());
  const std::vector<int> places = path->to_vector<int>();
  Path given;
  for (size_t i = 0; i < places.size(); i += 2)
    given.push_back({std::min(places[i], places[i + 1]), std::max(places[i], places[i + 1])});
  return it.run(given, wanted);
}

Array einsum_path(std::string_view subscripts, const Arrays& operands) {
  const Path path = Einsum(subscripts, operands).best_path();
  return asarray(path.data(), {std::ssize(path), 2}, int32, "cpu");
}

}  // namespace ndgpu
