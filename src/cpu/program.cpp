// Arranges a kernel for the CPU: which loop is blocked, how loops nest, and where values are kept.
#include "cpu/program.hpp"

#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "driver/host/thread_pool.hpp"

namespace ndgpu::cpu {
namespace {

/// The blocks in use at once should stay in the second-level cache. Blocks that fit the first break
/// memory into runs too short for the processor to prefetch.
constexpr int64_t scratch_target = 192 << 10;
constexpr int64_t shortest_block = 256;
constexpr int64_t longest_block = 8192;
constexpr int64_t longest_short_row = 128;
constexpr int64_t most_kept_blocks = 128;

/// The innermost of `loops` if it fills a chunk, else the longest.
int best_to_block(const KernelIr& kernel, Mask loops) {
  int best = highest(loops);
  if (kernel.extents[best] >= chunk) return best;
  for (const int loop : Members(loops))
    best = kernel.extents[loop] > kernel.extents[best] ? loop : best;
  return best;
}

Mask loops_over_results(const KernelIr& kernel) {
  return kernel.outer_loops() & ~Mask{kernel.chunked ? 1U : 0U};
}

/// The fewest elements that are whole rows and whole chunks.
int64_t least_block(const ShortRows& rows) { return std::lcm(rows.length, chunk); }

std::optional<ShortRows> find_short_rows(const KernelIr& kernel) {
  const Mask outer = loops_over_results(kernel);
  const bool folds = kernel.scopes.size() > 1;
  if (outer == 0 || kernel.scans || kernel.scopes.size() > 2) return {};
  const int along = highest(outer);
  const Mask others = folds ? kernel.pass_loops() : outer & ~bit(along);
  if (others == 0 || kernel.extents[along] > longest_short_row) return {};
  if (folds && kernel.grain() != Grain::columns) return {};
  const ShortRows rows{highest(others), along, kernel.extents[along]};
  const Mask both = bit(rows.down) | bit(along);
  if (kernel.iterations(both) < std::max(4 * least_block(rows), 2 * shortest_block)) return {};
  for (int value = 0; value < std::ssize(kernel.values); ++value) {
    const Value& it = kernel.values[value];
    const Mask loops = kernel.varies[value] & both;
    const bool fits = it.kind == ValueKind::reduce ? loops != 0 && !is_ranking(it.op)
                      : it.kind == ValueKind::call || it.kind == ValueKind::cast
                          ? loops != bit(rows.down)  // It would be computed for each column.
                          : it.kind == ValueKind::load || loops == 0;
    if (!fits) return {};
  }
  return kernel.scatters() ? std::nullopt : std::optional(rows);
}

Mask choose_blocked_loops(const KernelIr& kernel) {
  const Mask outer = loops_over_results(kernel);
  const Mask across = outer == 0 ? 0 : bit(best_to_block(kernel, outer));
  Mask along = 0;
  int64_t length = 0;
  for (const Scope& scope : kernel.scopes) {
    if (scope.kind != ScopeKind::pass) continue;
    const int loop = best_to_block(kernel, scope.loops);
    along |= bit(loop);
    length = std::max(length, kernel.extents[loop]);
  }
  if (along == 0) return across;
  // Blocking a pass ends each row with a fold of the block, which a short row cannot repay.
  const int64_t width = kernel.iterations(across);
  const bool rows = kernel.grain() == Grain::rows ? length >= 2 * chunk || width < length
                                                  : width < chunk && width < length;
  return rows || (kernel.grain() == Grain::cached && length > longest_run) ? along : across;
}

/// Blocks are the outermost level if some operand is nearer contiguous along another loop, so that
/// the cache lines that one block pulls in serve the next iterations too.
std::vector<int> nesting(const KernelIr& kernel, Mask loops, int blocked) {
  std::vector<int> order;
  for (const int loop : Members(loops)) order.push_back(loop);
  if (blocked == none) return order;
  for (auto place = order.begin(); *place != blocked; ++place) {
    const bool nearer = std::ranges::any_of(kernel.operands, [&](const KernelOperand& it) {
      const int64_t stride = std::abs(it.address.stride(*place));
      return it.buffer != none && stride != 0 && stride < std::abs(it.address.stride(blocked));
    });
    if (!nearer) continue;
    const auto found = std::ranges::find(order, blocked);
    std::rotate(place, found, found + 1);
    break;
  }
  return order;
}

Loop find_loop(const KernelIr& kernel, const Value& value) {
  if (value.argument_count == 0 || value.kind == ValueKind::position ||
      value.kind == ValueKind::gather)
    return {};
  const int result = static_cast<int>(value.dtype);
  if (value.kind == ValueKind::reduce && is_ranking(value.op)) {
    return loops().rankings[value.op == Op::precedes ? 0 : 1][result];
  }
  const int operand = static_cast<int>(kernel.values[value.arguments().back()].dtype);
  if (value.kind == ValueKind::cast) return loops().casts[operand][result];
  return loops().calls[static_cast<int>(value.op)][operand];
}

/// Finds the strided loads that come round again while the outer block stands still, as a point's
/// coordinates do for each centre.
void keep_repeated_loads(Program& program) {
  const KernelIr& kernel = program.kernel;
  const ScopeProgram& outer = program.scopes[outer_scope];
  if (outer.blocked_loop == none || program.short_rows) return;
  Mask around = bit(outer.blocked_loop);
  for (auto loop = outer.loops.begin(); *loop != outer.blocked_loop; ++loop) around |= bit(*loop);
  for (int value = 0; value < std::ssize(kernel.values); ++value) {
    if (kernel.values[value].kind != ValueKind::load) continue;
    const KernelOperand& operand = kernel.operands[kernel.values[value].source];
    const Mask inner = kernel.varies[value] & ~around;
    if (inner == 0 || std::abs(operand.address.stride(outer.blocked_loop)) < 2) continue;
    const Mask repeating = (bit(highest(inner)) - 1) & ~inner & ~around;
    const int64_t blocks = kernel.iterations(inner);
    if (repeating == 0 || blocks > most_kept_blocks - program.kept_blocks ||
        kernel.writes(operand.buffer))
      continue;
    program.instructions[value].kept = inner;
    program.instructions[value].first_kept = program.kept_blocks;
    program.kept_blocks += blocks;
  }
}

/// Scratch memory for each value, as if blocks had one element; uniform values take none here.
/// Returns the bytes for each element of a block.
int64_t share_blocks(Program& program) {
  const KernelIr& kernel = program.kernel;
  const int count = static_cast<int>(kernel.values.size());
  // A block can be handed on after its last use, unless that is in another scope, or later
  // iterations count on finding it unchanged.
  std::vector<int> last_use(count, none);
  const auto use = [&](int value, int scope, int when) {
    const std::vector<int>& order = program.scopes[scope].loops;
    const bool lasting = kernel.scope_of(kernel.varies[value]) != scope || order.empty() ||
                         !contains(kernel.varies[value], order.back());
    last_use[value] = std::max(last_use[value], lasting ? count : when);
  };
  for (int value = 0; value < count; ++value) {
    const Value& it = kernel.values[value];
    const bool folds = it.kind == ValueKind::reduce;
    for (const int argument : it.arguments()) {
      use(argument, folds ? it.source : kernel.scope_of(kernel.varies[value]),
          folds ? count : value);
    }
    if (folds || program.instructions[value].kept != 0) last_use[value] = count;
  }
  for (const Store& store : kernel.stores) {
    use(store.value, store.scope, count);
    if (store.displacement != none) use(store.displacement, store.scope, count);
  }

  int64_t total = 0;
  std::multimap<std::pair<int, int>, int64_t> free;
  const auto pool_of = [&](int value) {
    return std::pair(kernel.scope_of(kernel.varies[value]), itemsize(kernel.values[value].dtype));
  };
  for (int value = 0; value < count; ++value) {
    const Value& it = kernel.values[value];
    Instruction& instruction = program.instructions[value];
    if (instruction.blocked_loop == none || it.kind == ValueKind::position) continue;
    for (const int argument : it.arguments()) {
      const bool has_block = program.instructions[argument].blocked_loop != none &&
                             kernel.values[argument].kind != ValueKind::position;
      if (last_use[argument] != value || !has_block) continue;
      free.emplace(pool_of(argument), program.instructions[argument].scratch);
      last_use[argument] = none;
    }
    const auto found = last_use[value] == count ? free.end() : free.find(pool_of(value));
    if (found != free.end()) {
      instruction.scratch = free.extract(found).mapped();
    } else {
      instruction.scratch = total;
      total += itemsize(it.dtype) * kernel.iterations(instruction.kept) +
               (it.kind == ValueKind::reduce && is_ranking(it.op) ? 8 : 0);
    }
  }
  return total;
}

/// Lets contiguous loads be read, and results be written, where they lie in their buffers.
void skip_copies(Program& program) {
  const KernelIr& kernel = program.kernel;
  const auto allow = [&](int value, int operand) {
    Instruction& instruction = program.instructions[value];
    const int loop = instruction.blocked_loop;
    const Address& address = kernel.operands[operand].address;
    const std::optional<ShortRows>& rows = program.short_rows;
    const bool contiguous =
        rows ? address.stride(rows->along) == 1 && address.stride(rows->down) == rows->length
             : loop != none && address.stride(loop) == 1;
    if (contiguous) instruction.direct = operand;
  };
  const bool one_store = kernel.stores.size() == 1;
  Mask loaded = 0;
  for (int value = 0; value < std::ssize(kernel.values); ++value) {
    const Value& it = kernel.values[value];
    if (it.kind != ValueKind::load) continue;
    const int buffer = kernel.operands[it.source].buffer;
    loaded |= bit(buffer % 64);
    if (one_store || !kernel.writes(buffer)) allow(value, it.source);
    if (!kernel.writes(buffer))
      program.instructions[value].readable = kernel.last_element(kernel.operands[it.source]) + 1;
  }
  for (const Store& store : kernel.stores) {
    const ValueKind kind = kernel.values[store.value].kind;
    const KernelOperand& operand = kernel.operands[store.operand];
    const bool every_time = kernel.varies[store.value] == operand.address.loops();
    if ((kind != ValueKind::call && kind != ValueKind::cast) || !every_time || operand.indirect)
      continue;
    if (one_store || !contains(loaded, operand.buffer % 64)) allow(store.value, store.operand);
  }
}

void find_weighted_sum(const Program& program, ScopeProgram& scope) {
  const KernelIr& kernel = program.kernel;
  if (scope.blocked_loop != none || scope.values.size() != 3 || scope.reductions.size() != 1 ||
      !scope.stores.empty())
    return;
  const int fold = scope.reductions.front();
  const Value& term = kernel.values[kernel.values[fold].argument[0]];
  const int loop = program.instructions[fold].blocked_loop;
  if (term.kind != ValueKind::product || loop == none ||
      loops().weighted_sums[0][static_cast<int>(term.dtype)] == nullptr)
    return;
  for (const int side : {0, 1}) {
    const Value& runs = kernel.values[term.argument[side]];
    const Value& weights = kernel.values[term.argument[1 - side]];
    if (runs.kind != ValueKind::load || weights.kind != ValueKind::load ||
        kernel.operands[runs.source].address.stride(loop) != 1 ||
        kernel.operands[weights.source].address.stride(loop) != 0) {
      continue;
    }
    scope.runs = runs.source;
    scope.weights = weights.source;
  }
}

void find_rows_ahead(Program& program) {
  constexpr int64_t longest_row_bytes = 16 << 10;
  const KernelIr& kernel = program.kernel;
  const ScopeProgram& outer = program.scopes[outer_scope];
  if (kernel.pass_count() < 2 || outer.loops.empty() || outer.blocked_loop != none) return;
  Mask seen = 0;
  for (int operand = 0; operand < std::ssize(kernel.operands); ++operand) {
    const KernelOperand& it = kernel.operands[operand];
    const Mask along = it.address.loops() & program.blocked_loops;
    if (it.buffer == none || it.indirect || along == 0 || contains(seen, it.buffer % 64)) continue;
    const RowAhead row{operand, it.address.stride(outer.loops.back()) * itemsize(it.dtype),
                       kernel.extents[highest(along)] * itemsize(it.dtype)};
    if (it.address.stride(highest(along)) != 1 || row.distance == 0 ||
        row.bytes > longest_row_bytes)
      continue;
    seen |= bit(it.buffer % 64);
    program.scopes[kernel.scope_of(along)].rows_ahead.push_back(row);
  }
}

int64_t choose_block(const Program& program, int64_t element_bytes) {
  const KernelIr& kernel = program.kernel;
  int64_t block = std::min(scratch_target / (element_bytes + 1), longest_block);
  const int outer = program.scopes[outer_scope].blocked_loop;
  if (program.short_rows) {
    const ShortRows& rows = *program.short_rows;
    // A fold has a block of totals to start and to finish.
    if (kernel.scopes.size() > 1) block = std::min(block, 4 * shortest_block);
    block = std::min(block, kernel.extents[rows.down] * rows.length / 4);
    return round_up(std::max(block, shortest_block), least_block(rows));
  }
  if (outer != none) {
    // A run that is cut in two is prefetched worse, but each thread should have several blocks, or
    // one if a pass would go down them for long.
    const int64_t runs = kernel.iterations(kernel.outer_loops() & ~bit(outer));
    if (kernel.extents[outer] <= block && runs >= 3 * thread_count())
      return round_up(kernel.extents[outer], chunk);
    const int64_t share = ceil_div(kernel.extents[outer], thread_count());
    if (runs == 1 && share <= block && kernel.grain() == Grain::columns && share >= shortest_block)
      return round_up(share, chunk);
    block = std::min(block, kernel.iterations(kernel.outer_loops()) / (4 * thread_count()));
  }
  int64_t longest = chunk;
  for (const int loop : Members(program.blocked_loops))
    longest = std::max(longest, kernel.extents[loop]);
  return std::min(power_of_two_below(std::max(block, shortest_block)), round_up(longest, chunk));
}

}  // namespace

Program::Program(KernelIr source)
    : kernel(std::move(source)),
      instructions(kernel.values.size()),
      scopes(kernel.scopes.size()),
      short_rows(find_short_rows(kernel)),
      blocked_loops(short_rows ? bit(short_rows->down) | bit(short_rows->along)
                               : choose_blocked_loops(kernel)),
      strides(kernel.loop_count(), 1) {
  const auto blocked_among = [&](Mask loops) {
    if (short_rows && contains(loops, short_rows->down)) return short_rows->down;
    return (loops & blocked_loops) == 0 ? none : highest(loops & blocked_loops);
  };
  for (int scope = 0; scope < std::ssize(scopes); ++scope) {
    scopes[scope].blocked_loop = blocked_among(kernel.scopes[scope].loops);
    scopes[scope].loops = nesting(kernel, kernel.scopes[scope].loops, scopes[scope].blocked_loop);
    if (short_rows) std::erase(scopes[scope].loops, short_rows->along);  // It takes no steps.
    scopes[scope].reductions = kernel.reductions(scope);
  }
  for (const Store& store : kernel.stores) scopes[store.scope].stores.push_back(store);
  for (int value = 0; value < std::ssize(kernel.values); ++value) {
    const Value& it = kernel.values[value];
    const bool folds = it.kind == ValueKind::reduce;
    const Mask loops = kernel.varies[value] | (folds ? kernel.scopes[it.source].loops : 0);
    instructions[value] = {find_loop(kernel, it), 0, blocked_among(loops)};
    if (!folds || scopes[it.source].reductions.front() == value) {
      scopes[kernel.scope_of(kernel.varies[value])].values.push_back(value);
    }
  }
  work = kernel.estimate_work();

  keep_repeated_loads(*this);
  const int64_t element_bytes = share_blocks(*this);
  block = choose_block(*this, element_bytes);
  for (const int loop : Members(blocked_loops)) strides[loop] = block;
  if (short_rows) strides[short_rows->down] = block / short_rows->length;
  constexpr int64_t widest = 16 + 8;  // A complex128, and a position.
  spare = element_bytes * block;
  scratch_bytes = spare + widest * chunk;
  for (Instruction& instruction : instructions) {
    instruction.scratch = instruction.blocked_loop != none
                              ? instruction.scratch * block
                              : std::exchange(scratch_bytes, scratch_bytes + widest * chunk);
  }
  for (ScopeProgram& scope : scopes) {
    for (const int loop : scope.loops) scope.steps *= steps_of(loop);
    find_weighted_sum(*this, scope);
  }
  skip_copies(*this);
  find_rows_ahead(*this);
}

}  // namespace ndgpu::cpu
