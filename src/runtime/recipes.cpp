// Finds the recipes on a tape.
#include "runtime/recipes.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "plan/graph.hpp"

namespace ndgpu {
namespace {

constexpr int64_t most_cost = 64;
constexpr size_t most_entries = 64;
constexpr int64_t least_expansion = 8;

struct Facts {
  int writes = 0;
  int last_write = none;
  /// The cost of one element, and the stored elements behind all of them; 0 unless it is a recipe.
  int64_t cost = 0;
  int64_t footprint = 0;
};

std::vector<Facts> find_candidates(const Tape& tape, const std::vector<bool>& wanted) {
  std::vector<Facts> facts(tape.storages.size());
  for (int position = 0; position < std::ssize(tape.entries); ++position) {
    facts[tape.entries[position].out.source].writes += 1;
    facts[tape.entries[position].out.source].last_write = position;
  }
  for (const Entry& entry : tape.entries) {
    const TapeStorage& result = tape.storages[entry.out.source];
    Facts& it = facts[entry.out.source];
    if (entry.primitive > Primitive::reduce || entry.op == Op::snippet ||
        !covers_storage(entry, tape))
      continue;
    if (result.exists || it.writes > 1 || result.size < least_recipe_size ||
        wanted[entry.out.source])
      continue;
    int64_t cost = 1 + cost_of(entry.op, entry.dtype);
    int64_t footprint = 0;
    for (const Access& input : entry.inputs()) {
      const bool repeat = &input != entry.in.data() && input.kind == entry.in[0].kind &&
                          input.source == entry.in[0].source;
      if (input.kind != AccessKind::array || repeat) continue;
      const Facts& source = facts[input.source];
      cost += tape.storages[input.source].shared ? most_cost : source.cost;
      footprint = saturating_sum(
          footprint, source.cost != 0 ? source.footprint : tape.storages[input.source].size);
    }
    const int64_t term_count = tape.views[entry.out.view].size() / result.size;
    // Each kernel adds up a long reduction in an order of its own, so it must be computed once.
    if (term_count > plan::short_fold && is_inexact(entry.dtype)) continue;
    cost = saturating_product(cost, term_count);
    if (cost > most_cost || footprint > result.size / least_expansion) continue;
    it.cost = cost;
    it.footprint = footprint;
  }
  return facts;
}

/// The positions of the entries behind the held recipes. Past the limit, the oldest are stored.
std::vector<int> choose_entries(Tape& tape, const std::vector<Facts>& facts) {
  std::vector<int> chosen;
  for (int held = static_cast<int>(facts.size()) - 1; held >= 0 && chosen.size() < most_entries;
       --held) {
    if (facts[held].cost == 0 || !tape.storages[held].kept) continue;
    for (std::vector<int> pending{held}; !pending.empty();) {
      const int storage = pending.back();
      pending.pop_back();
      const int position = facts[storage].last_write;
      if (std::ranges::contains(chosen, position)) continue;
      chosen.push_back(position);
      tape.storages[storage].kept = false;
      for (const Access& input : tape.entries[position].inputs()) {
        if (input.kind == AccessKind::array && facts[input.source].cost != 0)
          pending.push_back(input.source);
      }
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

std::vector<std::pair<Entry, EntryOrigin>> extract_recipes(Tape& tape,
                                                           const std::vector<bool>& wanted) {
  const std::vector<Facts> facts = find_candidates(tape, wanted);
  std::vector<std::pair<Entry, EntryOrigin>> recipes;
  int inserted = 0;
  for (const int position : choose_entries(tape, facts)) {
    auto& [recipe, origin] =
        recipes.emplace_back(tape.entries[position + inserted], tape.origins[position + inserted]);
    for (Access& input : recipe.in) {
      if (input.kind != AccessKind::array || facts[input.source].cost != 0) continue;
      if (facts[input.source].last_write < position) {
        tape.storages[input.source].kept = true;
        continue;
      }
      const TapeStorage original = tape.storages[input.source];
      const Access from{AccessKind::array, original.dtype, input.source,
                        static_cast<std::uint16_t>(tape.views.size())};
      input.source = static_cast<std::uint16_t>(tape.storages.size());
      const Access to{AccessKind::array, original.dtype, input.source, from.view};
      tape.views.push_back({{original.size}, {1}, 0});
      tape.storages.push_back({.size = original.size, .dtype = original.dtype, .kept = true});
      tape.origins.insert(tape.origins.begin() + position + inserted, origin);
      tape.entries.insert(tape.entries.begin() + position + inserted++,
                          {Primitive::map, Op::copy, original.dtype, 1, to, {from}});
    }
  }
  return recipes;
}

}  // namespace ndgpu
