// Facts derived from a kernel's loops and values.
#include "ir/kernel.hpp"

#include <cstdlib>
#include <limits>

#include "core/dtype.hpp"

namespace ndgpu {

void Address::add(int loop, int64_t stride) {
  if (stride == 0) return;
  while (strides.size() <= loop) strides.push_back(0);
  strides[loop] += stride;
}

Mask Address::loops() const {
  Mask mask = 0;
  for (int loop = 0; loop < strides.size(); ++loop) mask |= strides[loop] != 0 ? bit(loop) : 0;
  return mask;
}

bool Address::operator==(const Address& other) const {
  if (offset != other.offset) return false;
  for (int loop = std::max(strides.size(), other.strides.size()) - 1; loop >= 0; --loop) {
    if (stride(loop) != other.stride(loop)) return false;
  }
  return true;
}

Mask KernelIr::pass_loops() const {
  Mask loops = 0;
  for (const Scope& scope : scopes) loops |= scope.kind == ScopeKind::pass ? scope.loops : 0;
  return loops;
}

int KernelIr::pass_count() const {
  return static_cast<int>(std::ranges::count(scopes, ScopeKind::pass, &Scope::kind));
}

int64_t KernelIr::iterations(Mask loops) const {
  int64_t count = 1;
  for (const int loop : Members(loops)) count = saturating_product(count, extents[loop]);
  return count;
}

int64_t KernelIr::longest_pass() const {
  int64_t longest = 1;
  for (const Scope& scope : scopes) {
    if (scope.kind == ScopeKind::pass) longest = std::max(longest, iterations(scope.loops));
  }
  return longest;
}

int KernelIr::scope_of(Mask loops) const {
  int scope = static_cast<int>(scopes.size()) - 1;
  while (scope != outer_scope && (scopes[scope].loops & loops) == 0) --scope;
  return scope;
}

std::vector<int> KernelIr::reductions(int scope) const {
  std::vector<int> found;
  for (int value = 0; value < std::ssize(values); ++value) {
    if (values[value].kind == ValueKind::reduce && values[value].source == scope)
      found.push_back(value);
  }
  return found;
}

int64_t KernelIr::last_element(const KernelOperand& operand) const {
  int64_t last = operand.address.offset;
  for (const int loop : Members(operand.address.loops()))
    last += std::max<int64_t>(operand.address.stride(loop), 0) * (extents[loop] - 1);
  return last;
}

bool KernelIr::writes(int buffer) const {
  return std::ranges::any_of(
      stores, [&](const Store& it) { return operands[it.operand].buffer == buffer; });
}

bool KernelIr::scatters() const {
  return std::ranges::any_of(stores, [](const Store& it) { return it.displacement != none; });
}

bool KernelIr::is_ordered() const { return std::ranges::any_of(snippets, &Snippet::ordered); }

int KernelIr::add(const Value& value) {
  Mask loops = 0;
  for (const int argument : value.arguments()) loops |= varies[argument];
  if (value.kind == ValueKind::load || value.kind == ValueKind::gather ||
      value.kind == ValueKind::index) {
    loops |= operands[value.source].address.loops();
  } else if (value.kind == ValueKind::reduce) {
    const Scope& scope = scopes[value.source];
    loops = scope.kind == ScopeKind::pass ? outer_loops() : loops & ~scope.loops;
  }
  values.push_back(value);
  varies.push_back(loops);
  return static_cast<int>(values.size()) - 1;
}

int KernelIr::cost(int value) const {
  const Value& it = values[value];
  if (it.kind == ValueKind::scalar || it.kind == ValueKind::bundle) return 0;
  if (it.op == Op::copy) return 1;
  return cost_of(it.op, values[it.arguments().back()].dtype);
}

int64_t KernelIr::estimate_work() const {
  if (routine) {
    const auto* sorting = std::get_if<Sorting>(&*routine);
    return sorting != nullptr ? saturating_product(sorting->rows * sorting->length, 64)
                              : std::get<Product>(*routine).result.size() / 8;
  }
  int64_t work = saturating_product(iterations(outer_loops()), 2);
  for (int value = 0; value < std::ssize(values); ++value) {
    const bool reduces = values[value].kind == ValueKind::reduce;
    const Mask loops = varies[value] | (reduces ? scopes[values[value].source].loops : 0);
    const int64_t count = iterations(chunked ? loops & ~Mask{1} : loops);
    work = saturating_sum(work, saturating_product(cost(value), count));
  }
  return work;
}

Grain KernelIr::grain() const {
  const Mask outer = outer_loops() & ~Mask{chunked ? 1U : 0U};
  const Mask passes = pass_loops();
  if (outer == 0) return Grain::rows;
  const auto least_stride = [](const Address& address, Mask loops) {
    int64_t least = std::numeric_limits<int64_t>::max();
    for (const int loop : Members(address.loops() & loops)) {
      least = std::min(least, std::abs(address.stride(loop)));
    }
    return least;
  };
  // The largest operand that moves with both kinds of loop decides.
  Grain grain = Grain::cached;
  int64_t largest = 0;
  for (const KernelOperand& operand : operands) {
    const Mask loops = operand.address.loops();
    if (operand.buffer == none || (loops & outer) == 0 || (loops & passes) == 0) continue;
    if (iterations(loops) <= largest) continue;
    largest = iterations(loops);
    const bool along = least_stride(operand.address, passes) < least_stride(operand.address, outer);
    grain = along ? Grain::rows : Grain::columns;
  }
  return grain;
}

std::optional<Contraction> KernelIr::contraction() const {
  constexpr int pass = outer_scope + 1;
  constexpr int64_t narrowest_side = 8;
  if (pass_count() != 1 || scans) return {};
  const std::vector<int> folds = reductions(pass);
  if (folds.size() != 1 || std::ranges::contains(stores, pass, &Store::scope)) return {};
  const Value& term = values[values[folds.front()].argument[0]];
  if (term.kind != ValueKind::product) return {};
  const Mask first = varies[term.argument[0]] & outer_loops();
  const Mask second = varies[term.argument[1]] & outer_loops();
  if (std::min(iterations(first & ~second), iterations(second & ~first)) < narrowest_side)
    return {};
  return Contraction{
      folds.front(), {term.argument[0], term.argument[1]}, {first & ~second, second & ~first}};
}

int cost_of(Op op, DType dtype) { return row_of(op).cost * (is_complex(dtype) ? 4 : 1); }

}  // namespace ndgpu
