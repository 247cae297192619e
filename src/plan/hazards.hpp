// Keeps program order for memory that is changed in place. Nodes are placed from last to first, so
// the only question is whether an access may be put off until a given draft, past later ones.
#pragma once

#include <span>
#include <vector>

#include "core/layout.hpp"
#include "plan/draft.hpp"

namespace ndgpu::plan {

class Hazards {
 public:
  /// A load or a store that has its place.
  struct Touch {
    int node = none;
    int draft = none;
    /// Its number among the draft's terms, or its stores.
    int item = none;
    const Layout* view = nullptr;
  };

  Hazards(size_t slot_count, const std::vector<Draft>& drafts)
      : slots_(slot_count), drafts_(drafts) {}

  void add_read(int slot, const Touch& touch) { slots_[slot].reads.push_back(touch); }
  void add_write(int slot, const Touch& touch) { slots_[slot].writes.push_back(touch); }
  std::span<const Touch> reads(int slot) const { return slots_[slot].reads; }
  bool is_written(int slot) const { return !slots_[slot].writes.empty(); }

  /// A draft may read what it also overwrites, if each iteration reads just what it writes:
  /// `address`, which is null for a read that ranges over other loops.
  bool may_read(const Edge& edge, int draft, const Address* address) const {
    return !blocked(slots_[edge.source].writes, edge.reach(), draft,
                    edge.anywhere != nullptr ? nullptr : address);
  }

  bool may_write(const Edge& edge, int draft) const {
    const Touches& slot = slots_[edge.source];
    return !blocked(slot.reads, edge.reach(), draft, nullptr) &&
           !blocked(slot.writes, edge.reach(), draft, nullptr);
  }

 private:
  struct Touches {
    std::vector<Touch> reads, writes;
  };

  /// Whether one of `later` overlaps `view` and runs no later than `draft`.
  bool blocked(const std::vector<Touch>& later, const Layout& view, int draft,
               const Address* harmless_store) const {
    const Draft& target = drafts_[draft];
    // A draft runs no earlier than its nodes, so the search can stop at the target's position.
    for (auto it = later.rbegin(); it != later.rend() && it->node <= target.position; ++it) {
      if (drafts_[it->draft].position > target.position || !may_overlap(*it->view, view)) continue;
      if (it->draft != draft || harmless_store == nullptr) return true;
      const DraftStore& store = target.stores[it->item];
      if (store.anywhere || store.address != *harmless_store) return true;
    }
    return false;
  }

  std::vector<Touches> slots_;
  const std::vector<Draft>& drafts_;
};

}  // namespace ndgpu::plan
