// A result that is far larger than its inputs and cheap to compute, such as a broadcast difference
// or `zeros`, is not stored just because a handle to it is held. It stays on the tape as a recipe,
// and is computed again inside whatever uses it.
#pragma once

#include <vector>

#include "ir/tape.hpp"

namespace ndgpu {

inline constexpr int64_t least_recipe_size = 1 << 18;

/// Returns the entries that the next tape must open with, and changes what `tape` keeps to suit:
/// their inputs, not their results. An input that `tape` later overwrites is first copied to a
/// storage that is added to `tape.storages`.
std::vector<std::pair<Entry, EntryOrigin>> extract_recipes(Tape& tape,
                                                           const std::vector<bool>& wanted);

}  // namespace ndgpu
