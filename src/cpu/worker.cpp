// Runs part of a program: walks the loops, and computes each value a block at a time.
#include "cpu/worker.hpp"

#include <limits>
#include <memory>
#include <ranges>

namespace ndgpu::cpu {
namespace {

class Worker {
 public:
  Worker(const Program& program, std::span<void* const> buffers,
         std::span<const ElementBits> scalars)
      : program_(program),
        kernel_(program.kernel),
        rows_(program.short_rows ? &*program.short_rows : nullptr),
        buffers_(buffers),
        scalars_(scalars),
        kept_(program.kept_blocks) {
    struct alignas(64) Line {
      std::byte bytes[64];
    };
    thread_local std::vector<Line> scratch;
    thread_local std::vector<Lanes> lanes;
    scratch.resize(std::max<size_t>(scratch.size(), ceil_div(program.scratch_bytes, sizeof(Line))));
    lanes.resize(std::max(lanes.size(), kernel_.values.size()));
    scratch_ = scratch.front().bytes;
    lanes_ = lanes.data();
    if (rows_ != nullptr) lengths_[rows_->along] = program.block;
  }

  void run(int number, int64_t first, int64_t end) {
    const ScopeProgram& scope = program_.scopes[number];
    int64_t rest = first;
    for (const int loop : scope.loops | std::views::reverse) {
      if (rest == 0) {  // A division would take longer than a short row does.
        move_to(loop, 0);
        continue;
      }
      const int64_t steps = program_.steps_of(loop);
      move_to(loop, rest % steps * program_.strides[loop]);
      rest /= steps;
    }
    if (scope.runs != none) return sum_weighted(scope, end - first);
    for (const RowAhead& row : scope.rows_ahead) prefetch(row);
    Mask changed = 0;
    for (int64_t step = first; step < end; ++step) {
      for (const int value : scope.values) {
        if (step == first || (kernel_.varies[value] & changed) != 0) compute(value);
      }
      for (const int fold : scope.reductions) {
        if (scope.blocked_loop == none) {
          accumulate(fold);
        } else if (rows_ != nullptr) {
          accumulate_rows(fold);
        } else if (kernel_.is_scan(number)) {
          scan_block(fold);
        } else {
          fold_block(fold);
        }
      }
      if (number == outer_scope) run_store_pass();
      for (const Store& store : scope.stores) write(store, scope);
      changed = advance(scope);
    }
  }

 private:
  void move_to(int loop, int64_t position) {
    positions_[loop] = position;
    lengths_[loop] = std::min(program_.strides[loop], kernel_.extents[loop] - position);
    if (rows_ != nullptr && loop == rows_->down) lengths_[loop] *= rows_->length;
  }

  /// Steps to the scope's next iteration, and returns the loops that moved.
  Mask advance(const ScopeProgram& scope) {
    Mask changed = 0;
    for (const int loop : scope.loops | std::views::reverse) {
      changed |= bit(loop);
      const int64_t next = positions_[loop] + program_.strides[loop];
      const bool wraps = next >= kernel_.extents[loop];
      move_to(loop, wraps ? 0 : next);
      if (!wraps) break;
    }
    return changed;
  }

  int64_t length_of(int loop) const { return loop == none ? 1 : lengths_[loop]; }
  static int chunks_in(int64_t length) { return static_cast<int>((length + chunk - 1) / chunk); }

  int64_t address_of(int operand) const {
    const Address& address = kernel_.operands[operand].address;
    int64_t offset = address.offset;
    for (int loop = 0; loop < address.strides.size(); ++loop)
      offset += address.strides[loop] * positions_[loop];
    return offset;
  }

  std::byte* memory_of(int operand) const {
    const KernelOperand& it = kernel_.operands[operand];
    return static_cast<std::byte*>(buffers_[it.buffer]) + address_of(operand) * itemsize(it.dtype);
  }

  int64_t stride_along(int operand, int loop) const {
    return loop == none ? 0 : kernel_.operands[operand].address.stride(loop);
  }

  /// g++ takes a function that only prefetches for one that does nothing, and drops its calls.
  [[gnu::always_inline]] void prefetch(const RowAhead& row) const {
    const std::byte* start = memory_of(row.operand) + row.distance;
    for (int64_t i = 0; i < row.bytes; i += 64) __builtin_prefetch(start + i, 0, 2);
  }

  /// Copies between a block of short rows and an operand's memory.
  void move_rows(int operand, Lanes block, int64_t length, bool stores) const {
    const KernelOperand& it = kernel_.operands[operand];
    const int bytes = itemsize(it.dtype);
    struct Way {
      int64_t count, in_block, in_memory;
    };
    const int64_t step = block.step == 0 ? 0 : 1;
    Way inner{rows_->length, step, it.address.stride(rows_->along)};
    Way outer{length / rows_->length, step * rows_->length, it.address.stride(rows_->down)};
    if (outer.in_memory == inner.count * inner.in_memory) {
      inner.count *= std::exchange(outer.count, 1);
    } else if (inner.count < chunk / 2) {
      std::swap(inner, outer);
    }
    std::byte* const start = memory_of(operand);
    for (int64_t i = 0; i < outer.count; ++i) {
      std::byte* memory = start + i * outer.in_memory * bytes;
      std::byte* own = block.data + i * outer.in_block * bytes;
      if (stores) {
        loops_.moves[bytes](memory, inner.in_memory, own, inner.in_block, inner.count);
      } else {
        loops_.moves[bytes](own, inner.in_block, memory, inner.in_memory, inner.count);
      }
    }
  }

  /// Moves `out` to this iteration's block of a kept load, and says whether that is filled already.
  bool find_kept(int value, std::byte*& out, int64_t length) {
    const Value& it = kernel_.values[value];
    const Instruction& instruction = program_.instructions[value];
    int64_t number = 0;
    for (const int loop : Members(instruction.kept))
      number = number * kernel_.extents[loop] + positions_[loop];
    out += number * program_.block * itemsize(it.dtype);
    const std::pair wanted(address_of(it.source), length);
    return std::exchange(kept_[instruction.first_kept + number], wanted) == wanted;
  }

  void compute(int value) {
    const Value& it = kernel_.values[value];
    const Instruction& instruction = program_.instructions[value];
    const int loop = instruction.blocked_loop;
    const int64_t length = length_of(loop);
    const int64_t padded = int64_t{chunks_in(length)} * chunk;
    const bool direct =
        instruction.direct != none &&
        (length == padded || address_of(instruction.direct) + padded <= instruction.readable);
    std::byte* out = direct ? memory_of(instruction.direct) : scratch_ + instruction.scratch;
    const int bytes = itemsize(it.dtype);
    switch (it.kind) {
      case ValueKind::call:
      case ValueKind::product:
      case ValueKind::cast: {
        Lanes in[3];
        for (int i = 0; i < it.argument_count; ++i) in[i] = lanes_[it.argument[i]];
        instruction.loop.run(out, in, chunks_in(length), instruction.loop.context);
        break;
      }
      case ValueKind::load:
      case ValueKind::gather:
        if (direct || (instruction.kept != 0 && find_kept(value, out, length))) break;
        if (rows_ != nullptr && loop != none) {
          move_rows(it.source, {out, chunk}, length, false);
        } else if (it.kind == ValueKind::load) {
          loops_.moves[bytes](out, 1, memory_of(it.source), stride_along(it.source, loop), length);
        } else {
          loops_.gathers[bytes](out, memory_of(it.source), stride_along(it.source, loop),
                                lanes_[it.argument[0]], length);
        }
        // The padding repeats the last element, which is no slower to compute with than the rest.
        loops_.moves[bytes](out + length * bytes, 1, out + (length - 1) * bytes, 0,
                            padded - length);
        break;
      case ValueKind::scalar:
        loops_.moves[bytes](
            out, 1, reinterpret_cast<const std::byte*>(&scalars_[kernel_.scalars[it.source]]), 0,
            chunk);
        break;
      case ValueKind::index:
        loops_.ramp(out, address_of(it.source), stride_along(it.source, loop), chunks_in(length));
        break;
      case ValueKind::position:
        lanes_[value] = {winners_of(it.argument[0]), lanes_[it.argument[0]].step};
        return;
      case ValueKind::reduce: reduce(it.source); return;
      case ValueKind::bundle:
      case ValueKind::snippet: break;  // They are refused when they are recorded.
    }
    lanes_[value] = {out, loop == none ? 0 : chunk};
  }

  std::byte* totals_of(int fold) const { return scratch_ + program_.instructions[fold].scratch; }
  int64_t room_of(int fold) const {
    return program_.instructions[fold].blocked_loop == none ? chunk : program_.block;
  }
  std::byte* winners_of(int fold) const {
    return totals_of(fold) + room_of(fold) * itemsize(kernel_.values[fold].dtype);
  }

  void reduce(int number) {
    const ScopeProgram& scope = program_.scopes[number];
    // When the scope's own loop is blocked, each place in a chunk keeps a total of its own.
    const int own = rows_ != nullptr ? none : scope.blocked_loop;
    const int loop = program_.instructions[scope.reductions.front()].blocked_loop;
    const int64_t width = rows_ != nullptr ? program_.block : own != none ? chunk : length_of(loop);
    for (const int fold : scope.reductions) {
      const Value& it = kernel_.values[fold];
      const int64_t padded = int64_t{chunks_in(width)} * chunk;
      const Lanes& start = lanes_[it.argument[1]];
      loops_.moves[itemsize(it.dtype)](totals_of(fold), 1, start.data, start.step == 0 ? 0 : 1,
                                       padded);
      if (kernel_.is_scan(number)) {
        lanes_[fold] = {totals_of(fold), loop == none ? 0 : chunk};
        std::copy_n(start.data, itemsize(it.dtype), scratch_ + program_.spare);
      }
      if (!is_ranking(it.op)) continue;
      std::fill_n(reinterpret_cast<int64_t*>(winners_of(fold)), own != none ? 1 : padded,
                  std::numeric_limits<int64_t>::max());
    }
    const bool dealt = kernel_.chunked && kernel_.scopes[number].kind == ScopeKind::pass;
    const int64_t share = dealt ? ceil_div(scope.steps, kernel_.extents[0]) : scope.steps;
    const int64_t first = dealt ? positions_[0] * share : 0;
    run(number, first, std::min(first + share, scope.steps));
    for (const int fold : scope.reductions) {
      if (rows_ != nullptr) finish_rows(fold);
      if (own != none && !kernel_.is_scan(number)) finish(fold);
      lanes_[fold] = {totals_of(fold), own != none || loop == none ? 0 : chunk};
    }
  }

  /// Takes a block into as many totals.
  void accumulate(int fold) {
    const Value& it = kernel_.values[fold];
    const Instruction& instruction = program_.instructions[fold];
    Lanes in[3] = {{totals_of(fold), chunk}, lanes_[it.argument[0]]};
    if (is_ranking(it.op)) {
      in[0] = lanes_[it.argument[0]];
      in[1] = lanes_[it.argument[2]];
      in[2] = {winners_of(fold), chunk};
    }
    instruction.loop.run(totals_of(fold), in, chunks_in(length_of(instruction.blocked_loop)),
                         instruction.loop.context);
  }

  /// Takes exactly `length` values into as many totals.
  void join(int fold, Lanes values, int64_t length) const {
    const Value& it = kernel_.values[fold];
    int64_t displacement = 0;
    loops_.scatters[static_cast<int>(it.op)][static_cast<int>(it.dtype)](
        totals_of(fold), 1, values, {reinterpret_cast<std::byte*>(&displacement)}, length);
  }

  /// Each row of a block has totals of its own, which padding must not reach.
  void accumulate_rows(int fold) {
    const int64_t length = lengths_[rows_->down];
    if (length % chunk == 0) return accumulate(fold);
    join(fold, lanes_[kernel_.values[fold].argument[0]], length);
  }

  /// Joins the rows of totals into the first.
  void finish_rows(int fold) {
    const int64_t row_bytes = rows_->length * itemsize(kernel_.values[fold].dtype);
    for (int64_t count = program_.strides[rows_->down]; count > 1;) {
      const int64_t half = count / 2;
      count -= half;
      join(fold, {totals_of(fold) + count * row_bytes, chunk}, half * rows_->length);
    }
  }

  /// Takes a block into one chunk of totals, or into a ranking's one leader.
  void fold_block(int fold) {
    const Value& it = kernel_.values[fold];
    const int dtype = static_cast<int>(it.dtype);
    const int64_t length = length_of(program_.instructions[fold].blocked_loop);
    if (is_ranking(it.op)) {
      loops_.searches[it.op == Op::precedes ? 0 : 1][dtype](
          totals_of(fold), reinterpret_cast<int64_t*>(winners_of(fold)), lanes_[it.argument[0]],
          lanes_[it.argument[2]], length);
    } else {
      loops_.folds[static_cast<int>(it.op)][dtype](totals_of(fold), lanes_[it.argument[0]], length);
    }
  }

  /// Fills the first chunk with what `fold_block` has gathered.
  void finish(int fold) {
    const Value& it = kernel_.values[fold];
    if (is_ranking(it.op)) {
      loops_.moves[sizeof(int64_t)](winners_of(fold), 1, winners_of(fold), 0, chunk);
    } else {
      loops_.finishes[static_cast<int>(it.op)][static_cast<int>(it.dtype)](totals_of(fold));
    }
    loops_.moves[itemsize(it.dtype)](totals_of(fold), 1, totals_of(fold), 0, chunk);
  }

  void sum_weighted(const ScopeProgram& scope, int64_t steps) {
    // More runs at once would be more streams than the processor prefetches.
    constexpr int64_t most = 16;
    const int fold = scope.reductions.front();
    // A short sum may be computed again elsewhere, by the general loops, and must get the same
    // bits.
    const bool fuses = kernel_.scopes[kernel_.values[fold].source].kind == ScopeKind::pass;
    const auto add =
        loops_.weighted_sums[fuses ? 1 : 0][static_cast<int>(kernel_.values[fold].dtype)];
    std::array<const std::byte*, most> runs;
    std::array<const std::byte*, most> weights;
    for (; steps > 0; steps -= most) {
      const int count = static_cast<int>(std::min(steps, most));
      for (int i = 0; i < count; ++i, advance(scope)) {
        runs[i] = memory_of(scope.runs);
        weights[i] = memory_of(scope.weights);
      }
      add(totals_of(fold), length_of(program_.instructions[fold].blocked_loop), runs.data(),
          weights.data(), count);
    }
  }

  /// The spare element carries the total from one block to the next.
  void scan_block(int fold) {
    const Value& it = kernel_.values[fold];
    const int64_t length = length_of(program_.instructions[fold].blocked_loop);
    const int bytes = itemsize(it.dtype);
    const Lanes in[] = {lanes_[it.argument[0]], {scratch_ + program_.spare}};
    loops_.scans[static_cast<int>(it.op)][static_cast<int>(it.dtype)].run(
        totals_of(fold), in, chunks_in(length), nullptr);
    std::copy_n(totals_of(fold) + (length - 1) * bytes, bytes, in[1].data);
  }

  /// A pass that reduces nothing is not reached through any value.
  void run_store_pass() {
    for (int number = outer_scope + 1; number < std::ssize(program_.scopes); ++number) {
      const ScopeProgram& scope = program_.scopes[number];
      if (scope.reductions.empty()) run(number, 0, scope.steps);
    }
  }

  void write(const Store& store, const ScopeProgram& scope) {
    const int loop =
        scope.blocked_loop != none ? scope.blocked_loop : program_.scopes[outer_scope].blocked_loop;
    const Lanes& from = lanes_[store.value];
    std::byte* to = memory_of(store.operand);
    if (store.displacement != none) {
      const auto scatter =
          loops_.scatters[store.op][static_cast<int>(kernel_.values[store.value].dtype)];
      scatter(to, stride_along(store.operand, loop), from, lanes_[store.displacement],
              length_of(loop));
      return;
    }
    if (to == from.data) return;
    if (rows_ != nullptr) {
      return move_rows(store.operand, from, loop == rows_->down ? lengths_[loop] : rows_->length,
                       true);
    }
    loops_.moves[itemsize(kernel_.values[store.value].dtype)](
        to, stride_along(store.operand, loop), from.data, from.step == 0 ? 0 : 1, length_of(loop));
  }

  const LoopTable& loops_ = loops();
  const Program& program_;
  const KernelIr& kernel_;
  const ShortRows* rows_;
  std::span<void* const> buffers_;
  std::span<const ElementBits> scalars_;
  /// The address and the length of what each kept block holds.
  std::vector<std::pair<int64_t, int64_t>> kept_;
  std::byte* scratch_ = nullptr;
  /// Where each value's current block is.
  Lanes* lanes_ = nullptr;
  std::array<int64_t, max_rank> positions_{};
  /// For a blocked loop, the elements in its current block.
  std::array<int64_t, max_rank> lengths_{};
};

}  // namespace

void run_steps(const Program& program, std::span<void* const> buffers,
               std::span<const ElementBits> scalars, int64_t first, int64_t end) {
  Worker(program, buffers, scalars).run(outer_scope, first, end);
}

}  // namespace ndgpu::cpu
