// The kernel IR: loops, the values computed inside them, and stores. It says what to compute; each
// back end decides how the loops map onto its hardware.
//
// Loops are grouped in scopes, which nest like this:
//
//     outer scope                  independent iterations
//       pass, pass, ...            one after another; long, so workers may share one
//         serial scope, ...        a short reduction, in the outer scope, a pass or another one
//
// A value belongs to the innermost scope whose loops it depends on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/numbers.hpp"
#include "ir/operation.hpp"
#include "ir/routine.hpp"
#include "ir/snippet.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

inline constexpr int none = -1;
inline constexpr int outer_scope = 0;
/// About the most terms that one accumulator takes in turn, since rounding error grows with them.
inline constexpr int64_t longest_run = 2048;

/// `offset + sum(strides[loop] * position[loop])`, in elements. Strides left off are zero.
struct Address {
  int64_t offset = 0;
  Dims strides;

  int64_t stride(int loop) const { return loop < strides.size() ? strides[loop] : 0; }
  void add(int loop, int64_t stride);
  /// The loops that it moves with.
  Mask loops() const;
  bool operator==(const Address& other) const;
};

enum class ScopeKind : std::uint8_t { outer, pass, serial };

/// Its loops are numbered consecutively, outermost first, and after those of any scope around it.
struct Scope {
  ScopeKind kind = ScopeKind::outer;
  Mask loops = 0;
};

struct KernelOperand {
  /// The kernel's own number for the buffer; `none` for an index.
  int buffer = none;
  DType dtype = bool_;
  Address address;
  /// Whether a computed displacement is added to the address, so that it may touch any element.
  bool indirect = false;
  /// For a scatter, the elements in its buffer.
  int64_t reach = 0;
};

enum class ValueKind : std::uint8_t {
  scalar,  ///< `source` numbers one of the kernel's scalars.
  index,   ///< The address of operand `source`, as int64.
  load,    ///< From operand `source`.
  gather,  ///< From operand `source`, displaced by argument 0.
  cast,    ///< Between real, integer and bool types, or float32 and float64 to a 16-bit float and
           ///< that to float32.
  call,    ///< `op` of the arguments.
  /// A `multiply` that only a sum takes, and may fuse with its addition: a contraction's.
  product,
  /// Folds argument 0 by `op` over scope `source`, from the identity in argument 1. For a ranking
  /// `op` it is the best element, and ties go to the lowest argument 2.
  reduce,
  /// Argument 2 of the ranking reduction that is argument 0, at its best element.
  position,
  /// Its arguments as a list, with those of a bundle among them spelt out.
  bundle,
  /// Result number `source` of a snippet, which takes argument 0.
  snippet,
};

struct Value {
  ValueKind kind = ValueKind::scalar;
  Op op = Op::copy;
  DType dtype = bool_;
  std::uint8_t argument_count = 0;
  std::int32_t source = none;
  std::array<std::int32_t, 3> argument{none, none, none};
  /// For `Op::snippet`, its number in the kernel.
  std::int32_t snippet = none;

  std::span<const std::int32_t> arguments() const { return {argument.data(), argument_count}; }
};

/// Writes once in every iteration of `scope`, which is not serial. Any load of the same elements
/// has the same address, and comes first.
struct Store {
  std::int32_t operand = none;
  std::int32_t value = none;
  std::int32_t scope = outer_scope;
  /// For a scatter: the value that displaces it, and the `Op` that combines it with what is there.
  std::int32_t displacement = none;
  std::int32_t op = none;
};

/// Which way memory runs through a kernel's passes.
enum class Grain : std::uint8_t {
  rows,     ///< Along a pass.
  columns,  ///< Along an outer loop.
  cached,   ///< Neither: every operand is read again and again.
};

/// A pass that only sums products, in which each factor is used for many results.
struct Contraction {
  int fold = none;
  std::array<int, 2> factors{};
  /// The outer loops that only the one factor varies with, and those of the other.
  std::array<Mask, 2> sides{};
};

struct KernelIr {
  std::vector<int64_t> extents;
  std::vector<Scope> scopes;
  std::vector<KernelOperand> operands;
  /// Arguments come before their users, and a pass's reductions after everything it needs.
  std::vector<Value> values;
  /// For each value, the loops that it varies with.
  std::vector<Mask> varies;
  std::vector<Store> stores;
  /// The plan's number for each buffer.
  std::vector<int> buffers;
  /// The tape's number for each scalar.
  std::vector<int> scalars;
  /// Whether loop 0 only deals out the iterations of the one pass, in shares of the back end's
  /// choosing.
  bool chunked = false;
  /// Whether the one pass stores its reduction's running total in every iteration. The reduction's
  /// argument 1 is then taken once, before the first term.
  bool scans = false;
  std::optional<Routine> routine;
  /// They belong to the tape.
  std::vector<const Snippet*> snippets;
  /// For reports: the tape's entries that it computes, and why a later kernel does not.
  std::vector<int> entries;
  const char* cut = nullptr;

  int loop_count() const { return static_cast<int>(extents.size()); }
  Mask outer_loops() const { return scopes[outer_scope].loops; }
  bool is_scan(int scope) const { return scans && scopes[scope].kind == ScopeKind::pass; }
  /// The loops of all passes.
  Mask pass_loops() const;
  int pass_count() const;
  /// The iterations of these loops together.
  int64_t iterations(Mask loops) const;
  /// The iterations of the longest pass, or 1.
  int64_t longest_pass() const;
  /// The innermost scope that has one of these loops.
  int scope_of(Mask loops) const;
  /// The values that fold this scope.
  std::vector<int> reductions(int scope) const;
  /// The highest address that the operand reaches, displacements aside.
  int64_t last_element(const KernelOperand& operand) const;
  bool writes(int buffer) const;
  bool scatters() const;
  /// Whether its scan must take its terms in order.
  bool is_ordered() const;
  /// Appends a value, and works out what it varies with.
  int add(const Value& value);
  /// About how many instructions one evaluation of the value takes.
  int cost(int value) const;
  /// About how many instructions the whole kernel takes, or for a routine the equivalent in time.
  int64_t estimate_work() const;
  Grain grain() const;
  std::optional<Contraction> contraction() const;
};

/// About how many instructions `op` takes in `dtype`.
int cost_of(Op op, DType dtype);

}  // namespace ndgpu
