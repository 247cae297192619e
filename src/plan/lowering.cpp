// Turns a finished draft into kernel IR: merges the loops that every operand walks as one, orders
// the values, and spells out each cast and rounding.
#include "plan/lowering.hpp"

#include "ir/signature.hpp"

namespace ndgpu::plan {
namespace {

class Lowering {
 public:
  explicit Lowering(const Draft& draft)
      : draft_(draft),
        value_of_(draft.terms.size(), none),
        scope_of_(draft.scopes.size(), none),
        loop_of_(Dims::filled(static_cast<int>(draft.extents.size()), none)) {
    kernel_.values.reserve(draft.terms.size());
    kernel_.varies.reserve(draft.terms.size());
    kernel_.chunked = draft.chunked;
    kernel_.cut = draft.cut;
    kernel_.entries.reserve(draft.terms.size());
  }

  KernelIr run() {
    find_used();
    for (const ScopeKind kind : {ScopeKind::outer, ScopeKind::pass, ScopeKind::serial}) {
      for (int scope = 0; scope < std::ssize(draft_.scopes); ++scope) {
        if (draft_.scopes[scope].kind == kind && contains(used_scopes_, scope)) add_scope(scope);
      }
    }
    for (const DraftStore& store : draft_.stores) {
      const Term& term = draft_.terms[store.term];
      const Primitive primitive = term.node->primitive;
      if (primitive == Primitive::scatter) {
        add_scatter(term, store);
        continue;
      }
      kernel_.scans = primitive == Primitive::scan;
      const int value = value_of(store.term);
      const int operand = add_operand(store.slot, kernel_.values[value].dtype, store.address);
      kernel_.stores.push_back({operand, value, scope_of_[draft_.scope_of(store.address.loops())]});
    }
    return std::move(kernel_);
  }

 private:
  void find_used() {
    std::vector<bool> seen(draft_.terms.size());
    std::vector<int> pending;
    for (const DraftStore& store : draft_.stores) {
      pending.push_back(store.term);
      addresses_.push_back(&store.address);
      used_scopes_ |= bit(draft_.scope_of(store.address.loops()));
    }
    while (!pending.empty()) {
      const int number = pending.back();
      pending.pop_back();
      if (number == none || seen[number]) continue;
      seen[number] = true;
      const Term& term = draft_.terms[number];
      if (term.node == nullptr && term.kind != AccessKind::scalar)
        addresses_.push_back(&term.address);
      if (term.node != nullptr && term.node->entry != none)
        kernel_.entries.push_back(term.node->entry);
      if (term.scope != none) {
        used_scopes_ |= bit(term.scope);
        reductions_.push_back(number);
      }
      pending.insert(pending.end(), term.arguments.begin(), term.arguments.end());
      pending.insert(pending.end(), term.many.begin(), term.many.end());
    }
  }

  void add_scatter(const Term& term, const DraftStore& store) {
    const int value = cast(value_of(term.arguments[0]), term.dtype);
    const int displacement = value_of(term.arguments[1]);
    const int operand = add_operand(store.slot, term.dtype, store.address);
    kernel_.operands[operand].indirect = true;
    kernel_.stores.push_back(
        {operand, value, outer_scope, displacement, static_cast<int>(term.node->op)});
  }

  int add_gather(const Term& term) {
    const Term& from = draft_.terms[term.arguments[0]];
    const int displacement = value_of(term.arguments[1]);
    // As in `add_leaf`: bytes that were stored as another dtype may be more than 1.
    const DType loaded = from.dtype == bool_ ? uint8 : from.dtype;
    const int operand = add_operand(from.source, loaded, from.address);
    kernel_.operands[operand].indirect = true;
    return cast(
        kernel_.add({ValueKind::gather, Op::copy, loaded, 1, operand, {displacement, none, none}}),
        from.dtype);
  }

  void add_scope(int number) {
    const DraftScope& source = draft_.scopes[number];
    Scope scope{source.kind};
    int previous = none;
    for (const int64_t wide_loop : source.loops) {
      const int loop = static_cast<int>(wide_loop);
      const int64_t extent = draft_.extents[loop];
      const bool deals = draft_.chunked && kernel_.loop_count() == 1;
      const bool continues =
          previous != none && !deals && std::ranges::all_of(addresses_, [&](auto* it) {
            return it->stride(previous) == it->stride(loop) * extent;
          });
      if (continues) {
        kernel_.extents.back() *= extent;
        loop_of_[previous] = none;
      } else {
        kernel_.extents.push_back(extent);
      }
      loop_of_[loop] = kernel_.loop_count() - 1;
      scope.loops |= bit(loop_of_[loop]);
      previous = loop;
    }
    scope_of_[number] = static_cast<int>(kernel_.scopes.size());
    kernel_.scopes.push_back(scope);
  }

  int add_operand(int slot, DType dtype, const Address& address) {
    KernelOperand operand{none, dtype, {address.offset, {}}};
    for (const int loop : Members(address.loops())) {
      if (loop_of_[loop] != none)
        operand.address.add(static_cast<int>(loop_of_[loop]), address.stride(loop));
    }
    if (slot != none) {
      const auto found = std::ranges::find(kernel_.buffers, slot);
      operand.buffer = static_cast<int>(found - kernel_.buffers.begin());
      if (found == kernel_.buffers.end()) kernel_.buffers.push_back(slot);
    }
    kernel_.operands.push_back(std::move(operand));
    return static_cast<int>(kernel_.operands.size()) - 1;
  }

  // The recursion is as deep as one kernel, whose size the planner limits.
  int value_of(int number) {
    if (value_of_[number] != none) return value_of_[number];
    const Term& term = draft_.terms[number];
    if (term.scope != none) {
      add_reductions(term.scope);
      return value_of_[number];
    }
    return value_of_[number] = term.node != nullptr ? add_map(term) : add_leaf(term);
  }

  int add_leaf(const Term& term) {
    if (term.kind == AccessKind::scalar) {
      const auto found = std::ranges::find(kernel_.scalars, term.source);
      const int source = static_cast<int>(found - kernel_.scalars.begin());
      if (found == kernel_.scalars.end()) kernel_.scalars.push_back(term.source);
      return kernel_.add({.kind = ValueKind::scalar, .dtype = term.dtype, .source = source});
    }
    if (term.anywhere && term.dtype == bool_) {
      // These bytes were stored as something else, so they may be more than 1.
      return cast(add_leaf({term.kind, uint8, term.source, term.address}), bool_);
    }
    const bool index = term.kind == AccessKind::index;
    return kernel_.add(
        {.kind = index ? ValueKind::index : ValueKind::load,
         .dtype = term.dtype,
         .source = add_operand(index ? none : term.source, term.dtype, term.address)});
  }

  int number_of(const Snippet& snippet) {
    std::vector<const Snippet*>& known = kernel_.snippets;
    const auto found = std::ranges::find(known, snippet.text, &Snippet::text);
    if (found != known.end()) return static_cast<int>(found - known.begin());
    known.push_back(&snippet);
    return static_cast<int>(known.size()) - 1;
  }

  int add_snippet(const Term& term) {
    const Node& node = *term.node;
    const Snippet& snippet = *node.call->snippet;
    int list = none;
    for (size_t i = 0; i < term.many.size(); ++i) {
      const int input =
          cast(cast(value_of(term.many[i]), snippet.inputs[i]), accumulator(snippet.inputs[i]));
      list = list == none
                 ? input
                 : kernel_.add({ValueKind::bundle, Op::copy, bool_, 2, none, {list, input, none}});
    }
    const int result = kernel_.add({ValueKind::snippet,
                                    Op::snippet,
                                    accumulator(node.dtype),
                                    1,
                                    node.call->output,
                                    {list, none, none},
                                    number_of(snippet)});
    return cast(cast(result, node.dtype), node.out.dtype);
  }

  int add_map(const Term& term) {
    const Node& node = *term.node;
    if (node.many != nullptr) return add_snippet(term);
    if (node.primitive == Primitive::gather) return add_gather(term);
    const bool on_bits = node.op == Op::copy || node.op == Op::where || node.op == Op::nextafter;
    const DType dtype = is_half(node.dtype) && !on_bits ? float32 : node.dtype;
    Value value{ValueKind::call, node.op, result_of(node.op, dtype)};
    for (int i = 0; i < node.input_count; ++i) {
      const int input = value_of(term.arguments[i]);
      const bool condition = node.op == Op::where && i == 0;
      value.argument[value.argument_count++] =
          condition ? cast(input, bool_) : cast(cast(input, node.dtype), dtype);
    }
    const int result = node.op == Op::copy ? value.argument[0] : kernel_.add(value);
    return cast(cast(result, result_of(node.op, node.dtype)), node.out.dtype);
  }

  /// Adds all of a scope's reductions, after everything that its loops compute.
  void add_reductions(int scope) {
    std::vector<std::pair<int, Value>> folds;
    for (const int number : reductions_) {
      const Term& term = draft_.terms[number];
      if (term.scope != scope) continue;
      const Node& node = *term.node;
      Value value{ValueKind::reduce, node.op, node.dtype, 0, scope_of_[scope]};
      if (node.call != nullptr) value.snippet = number_of(*node.call->snippet);
      for (int i = 0; i < node.input_count && term.arguments[i] != none; ++i) {
        const int input = value_of(term.arguments[i]);
        value.argument[value.argument_count++] = i == 0 ? cast(input, node.dtype) : input;
      }
      if (node.contracts() && value.argument_count == 3) {
        const int factor =
            cast(std::exchange(value.argument[--value.argument_count], none), node.dtype);
        value.argument[0] = kernel_.add({ValueKind::product,
                                         Op::multiply,
                                         node.dtype,
                                         2,
                                         none,
                                         {value.argument[0], factor, none}});
      }
      folds.emplace_back(number, value);
    }
    for (const DraftStore& store : draft_.stores) {
      if (draft_.scope_of(store.address.loops()) == scope && !kernel_.scans) value_of(store.term);
    }
    for (const auto& [number, value] : folds) value_of_[number] = kernel_.add(value);
    for (const auto& [number, value] : folds) {
      int result = value_of_[number];
      if (is_ranking(value.op)) {
        result = kernel_.add({ValueKind::position, Op::copy, int64, 1, none, {result, none, none}});
      }
      value_of_[number] = cast(result, draft_.terms[number].node->out.dtype);
    }
  }

  int call(Op op, int a, int b = none) {
    const DType dtype = result_of(op, kernel_.values[a].dtype);
    const std::uint8_t count = b == none ? 1 : 2;
    return kernel_.add({ValueKind::call, op, dtype, count, none, {a, b, none}});
  }

  int cast(int value, DType to) {
    const DType from = kernel_.values[value].dtype;
    if (from == to) return value;
    if (is_complex(from)) {
      const int real = cast(call(Op::real, value), part_of(to));
      if (to != bool_ && !is_complex(to)) return real;
      const int imag = cast(call(Op::imag, value), part_of(to));
      return call(to == bool_ ? Op::logical_or : Op::make_complex, real, imag);
    }
    if (is_complex(to)) {
      const int real = cast(value, part_of(to));
      return call(Op::make_complex, real, call(Op::imag, real));
    }
    if ((is_half(from) && to != float32) || (is_half(to) && !is_inexact(from))) {
      return cast(cast(value, float32), to);
    }
    // Through a wider signed type, a float out of range wraps, as it does in NumPy on x86.
    if (is_inexact(from) && is_integer(to) && (itemsize(to) < 4 || to == uint32)) {
      return cast(cast(value, to == uint32 ? int64 : int32), to);
    }
    return kernel_.add({ValueKind::cast, Op::copy, to, 1, none, {value, none, none}});
  }

  const Draft& draft_;
  KernelIr kernel_;
  std::vector<int> value_of_;
  std::vector<int> scope_of_;
  /// `none` for a loop that was merged into the one inside it.
  Dims loop_of_;
  Mask used_scopes_ = bit(outer_scope);
  std::vector<const Address*> addresses_;
  std::vector<int> reductions_;
};

}  // namespace

KernelIr lower(const Draft& draft) { return Lowering(draft).run(); }

}  // namespace ndgpu::plan
