// A kernel arranged for the CPU. One loop is cut into blocks, which the precompiled loops work
// through a value at a time, and the other loops run around that.
#pragma once

#include <vector>

#include "cpu/loops.hpp"
#include "ir/kernel.hpp"

namespace ndgpu::cpu {

/// How one value is computed, and where it is kept.
struct Instruction {
  Loop loop;
  /// Where its block lies in a worker's scratch memory. A ranking has its positions after that.
  int64_t scratch = 0;
  /// The blocked loop that it varies with. If `none`, it is one chunk of equal elements.
  int blocked_loop = none;
  /// The operand whose memory can stand in for the scratch block, when that is contiguous.
  int direct = none;
  /// If that is only read: how far into its buffer the padding of a short block may reach.
  int64_t readable = 0;
  /// A strided load that would be repeated keeps a block for each iteration of these loops.
  Mask kept = 0;
  /// The number of the first of those blocks, among all that the program keeps.
  int64_t first_kept = 0;
};

/// Rows too short to repay the start of a block, of which a block therefore holds several. A value
/// that varies only along a row is repeated to fill its block.
struct ShortRows {
  /// The loop from row to row: the next outer one, or the pass that folds the columns.
  int down = none;
  int along = none;
  int64_t length = 0;
};

/// The next iteration's row of an operand, in bytes from this one's.
struct RowAhead {
  int operand = none;
  int64_t distance = 0;
  int64_t bytes = 0;
};

struct ScopeProgram {
  /// Its loops, in the order that they nest.
  std::vector<int> loops;
  int blocked_loop = none;
  /// The values computed in it. The first reduction of an inner scope stands for running that.
  std::vector<int> values;
  std::vector<int> reductions;
  std::vector<Store> stores;
  /// The processor would not fetch these while later passes work on a row that is in the cache.
  std::vector<RowAhead> rows_ahead;
  /// Iterations, counting a block as one.
  int64_t steps = 1;
  /// If it only sums contiguous blocks of one operand, each times an element of another, as a
  /// convolution does: those two.
  int runs = none;
  int weights = none;
};

struct Program {
  explicit Program(KernelIr source);

  int64_t steps_of(int loop) const { return ceil_div(kernel.extents[loop], strides[loop]); }

  KernelIr kernel;
  std::vector<Instruction> instructions;
  std::vector<ScopeProgram> scopes;
  std::optional<ShortRows> short_rows;
  /// One outer loop, one loop of each pass, or the two of short rows.
  Mask blocked_loops = 0;
  /// Elements in a block: a multiple of `chunk`.
  int64_t block = 0;
  /// How far one step takes each loop.
  std::vector<int64_t> strides;
  int64_t kept_blocks = 0;
  /// Where a spare element lies, for scans.
  int64_t spare = 0;
  int64_t scratch_bytes = 0;
  /// About how many instructions the whole kernel takes.
  int64_t work = 0;
};

}  // namespace ndgpu::cpu
