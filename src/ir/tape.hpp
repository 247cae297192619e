// Recorded operations. Running the entries one at a time, in order, defines every result.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/layout.hpp"
#include "ir/element.hpp"
#include "ir/operation.hpp"
#include "ir/snippet.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

enum class Primitive : std::uint8_t {
  /// `out = op(inputs...)` for every element.
  map,
  /// Folds input 0 by `op`, from the identity in input 1, over the axes along which `out` has
  /// stride 0. A ranking `op` yields the value of input 2 beside the best element. In a sum, any
  /// input 2 multiplies input 0, which makes it a contraction.
  reduce,
  /// Each running total of input 0 by `op` along the last axis, which has at least two elements.
  /// Input 1, the same all along that axis, comes before the first. A scalar is the identity.
  scan,
  /// Reads input 0 at its own position plus input 1, which counts elements in int64.
  gather,
  /// Combines input 0 by `op` into `out`, at its own position plus input 1, unless that is
  /// `no_element`. Elements that meet are combined in any order. `copy` leaves any one of them,
  /// and on the CPU the last along an axis.
  scatter,
  /// A stable sort of each row of input 0, which like `out` is a whole C-ordered storage. `op` is
  /// `less` or `greater`, and NaNs go last.
  sort,
  /// The same, but `out` gets the position that each element had in its row.
  argsort,
  /// A contraction of inputs 0 and 1 that a library can do as they lie; see `Product`.
  product,
};

inline constexpr std::int64_t no_element = std::numeric_limits<std::int64_t>::min();

/// Whether it is a `Routine`, whose inputs are always stored too.
constexpr bool is_routine(Primitive it) { return it >= Primitive::sort; }
/// Whether only whole results can be computed, so that they are always stored.
constexpr bool is_always_stored(Primitive it) {
  return it == Primitive::scan || it >= Primitive::scatter;
}

enum class AccessKind : std::uint8_t {
  none,
  /// Elements of a storage.
  array,
  /// One of the tape's host scalars.
  scalar,
  /// No memory: each element is its own position under the view.
  index,
};

/// Its dtype may differ from its storage's, and its view then counts elements of its own.
struct Access {
  AccessKind kind = AccessKind::none;
  DType dtype = bool_;
  /// The number of the storage, or of the scalar.
  std::uint16_t source = 0;
  std::uint16_t view = 0;
};

inline constexpr int max_inputs = 3;

/// Inputs are cast to `dtype`, and the result to `out`'s. All the views have one shape, which is
/// not empty. An input never overlaps `out`, unless it is the very same elements.
struct Entry {
  Primitive primitive = Primitive::map;
  Op op = Op::copy;
  DType dtype = bool_;
  std::uint8_t input_count = 0;
  Access out;
  std::array<Access, max_inputs> in{};
  /// For `Op::snippet`, the number of its call on the tape.
  std::uint16_t call = 0;
  /// While work is observed, the number of the line that recorded it.
  std::uint16_t site = 0;

  /// See `Tape::inputs` for the map of a snippet.
  std::span<const Access> inputs() const { return {in.data(), input_count}; }
};

struct SnippetCall {
  std::shared_ptr<const Snippet> snippet;
  /// For a map: which of the results it is, and its inputs, which an entry has no room for.
  int output = 0;
  std::vector<Access> inputs;
};

struct TapeStorage {
  std::int64_t size = 0;
  DType dtype = bool_;
  /// Whether it has contents from before the tape.
  bool exists = false;
  /// Whether anything can read it after the tape.
  bool kept = false;
  /// Whether others can touch its memory, so that nothing may be put off or swap its buffer.
  bool shared = false;
  std::array<std::uint8_t, 4> padding{};
};

/// What the runtime needs to know of an entry if it fails.
struct EntryOrigin {
  /// The number of the thread that recorded it.
  std::uint32_t thread = 0;
  /// Whether it modifies an array that the program can see, as opposed to building a new result.
  bool is_update = false;
};

/// Everything but `scalars` and `origins` decides the plan.
struct Tape {
  std::vector<Entry> entries;
  /// One for each entry.
  std::vector<EntryOrigin> origins;
  std::vector<Layout> views;
  std::vector<TapeStorage> storages;
  std::vector<ElementBits> scalars;
  std::vector<SnippetCall> calls;

  std::span<const Access> inputs(const Entry& entry) const {
    return entry.input_count == 0 ? calls[entry.call].inputs : entry.inputs();
  }
};

/// Whether the entry leaves nothing of its result's old contents, so that it can take a new buffer.
inline bool covers_storage(const Entry& entry, const Tape& tape) {
  const Layout& view = tape.views[entry.out.view];
  const TapeStorage& storage = tape.storages[entry.out.source];
  if (entry.primitive == Primitive::reduce || entry.primitive == Primitive::product) return true;
  if (entry.primitive == Primitive::scatter || storage.shared) return false;
  return view.size() == storage.size && entry.out.dtype == storage.dtype && is_dense(view);
}

/// A tape of the entries of `whole` at `indices`. `storages` gets the number in `whole` of each of
/// its storages, starting with the first entry's result.
Tape extract_entries(const Tape& whole, std::span<const int> indices, std::vector<int>& storages);
/// Such as "add", "sum" or "sort"; a snippet has its kernel's name.
std::string name_of(const Entry& entry, const Tape& tape);

struct Liveness {
  /// For each entry, whether anything that is kept depends on it.
  std::vector<bool> needed;
  /// For each storage, the last needed entry to read it; -1 if none does.
  std::vector<int> last_use;
};
Liveness find_liveness(const Tape& tape);

}  // namespace ndgpu
