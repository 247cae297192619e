// A stable sort of real numbers by their keys. Short runs go through a sorting network, several
// abreast. A long one is first dealt into buckets by its keys' leading bits, until all are short.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "cpu/loops.hpp"
#include "driver/host/thread_pool.hpp"

namespace ndgpu::cpu {

/// Elements to sort, with two places of their length to work in. The result goes to the first of
/// `positions`, or if those are null, of `values`.
template <class T>
struct Run {
  const T* in = nullptr;
  /// The positions that the elements began at; null if they have not moved.
  const int64_t* known = nullptr;
  std::array<T*, 2> values{};
  std::array<int64_t*, 2> positions{};
  int64_t length = 0;
};

/// One thread's sorter. A short run may wait in it until `flush`.
template <class T>
class KeySort {
 public:
  static constexpr int64_t longest_short_run = 2048;
  static constexpr int most_waiting = sort_lanes<T>;

  KeySort(DType dtype, bool descending) : dtype_(dtype), descending_(descending) {}

  void add(const Run<T>& run, int64_t threads = 1) {
    if (run.length > longest_short_run) return sort_long(run, threads);
    waiting_[count_++] = run;
    if (count_ == most_waiting) flush();
  }

  void flush() {
    const auto runs = std::span(waiting_).first(std::exchange(count_, 0));
    if (runs.empty() || sort_by_value(runs)) return;
    for (size_t first = 0; first < runs.size(); first += lanes)
      sort_by_key(runs.subspan(first, std::min<size_t>(lanes, runs.size() - first)));
  }

 private:
  using Key = std::uint64_t;
  static constexpr int lanes = sort_lanes<Key>;
  /// A word of the network has as much of a key as fits, and then the element's place in its run.
  static constexpr int place_bits = 11;
  static constexpr int64_t place_mask = (1 << place_bits) - 1;

  struct Scratch {
    alignas(64) std::array<int64_t, longest_short_run * lanes> grid;
    std::array<Key, longest_short_run> keys;
    std::array<int64_t, longest_short_run> order;
  };

  static Scratch& scratch() {
    thread_local const auto own = std::make_unique<Scratch>();
    return *own;
  }

  KeyRange make_keys(Key* keys, const T* values, int64_t count) const {
    return loops_.keys[descending_ ? 1 : 0][static_cast<int>(dtype_)](keys, values, count);
  }

  static int bits_beyond(KeyRange range, int room) {
    return std::max(static_cast<int>(std::bit_width(range.high - range.low)) - room, 0);
  }

  static int longest_of(std::span<const Run<T>> runs) {
    return static_cast<int>(std::ranges::max(runs, {}, &Run<T>::length).length);
  }

  bool sort_by_value(std::span<const Run<T>> runs) const {
    const auto sort = loops_.value_sorts[static_cast<int>(dtype_)];
    if (sort == nullptr || runs.front().positions[0] != nullptr) return false;
    std::array<ValueRun, most_waiting> plain;
    std::ranges::transform(runs, plain.begin(), [](const Run<T>& it) {
      return ValueRun{it.in, it.values[0], it.length};
    });
    return sort(plain.data(), static_cast<int>(runs.size()), longest_of(runs), descending_,
                scratch().grid.data());
  }

  void sort_by_key(std::span<const Run<T>> runs) {
    auto& [grid, keys, order] = scratch();
    const int longest = longest_of(runs);
    std::array<int, lanes> dropped{};
    for (int lane = 0; lane < std::ssize(runs); ++lane) {
      const int64_t length = runs[lane].length;
      const KeyRange range = make_keys(keys.data(), runs[lane].in, length);
      const int shift = dropped[lane] = bits_beyond(range, 62 - place_bits);
      for (int64_t i = 0; i < length; ++i)
        grid[i * lanes + lane] =
            static_cast<int64_t>((keys[i] - range.low) >> shift) << place_bits | i;
      for (int64_t i = length; i < longest; ++i) grid[i * lanes + lane] = int64_t{1} << 62;
    }
    loops_.sort_columns(grid.data(), longest);
    for (int lane = 0; lane < std::ssize(runs); ++lane) {
      const Run<T>& run = runs[lane];
      for (int64_t i = 0; i < run.length; ++i) order[i] = grid[i * lanes + lane];
      if (dropped[lane] > 0) break_ties(run);
      if (run.positions[0] == nullptr) {
        reorder(run.values[0], run.in, run.length);
      } else if (run.known != nullptr) {
        reorder(run.positions[0], run.known, run.length);
      } else {
        for (int64_t i = 0; i < run.length; ++i) run.positions[0][i] = order[i] & place_mask;
      }
    }
  }

  /// Orders the words whose keys may differ in the bits that were dropped.
  void break_ties(const Run<T>& run) const {
    Scratch& it = scratch();
    const auto ties = [](int64_t a, int64_t b) { return (a ^ b) <= place_mask; };
    const auto end = it.order.begin() + run.length;
    auto first = std::adjacent_find(it.order.begin(), end, ties);
    if (first != end) make_keys(it.keys.data(), run.in, run.length);
    const auto whole = [&](int64_t word) { return std::pair(it.keys[word & place_mask], word); };
    while (first != end) {
      const auto last =
          std::find_if_not(first, end, [&](int64_t word) { return ties(word, *first); });
      if (!std::ranges::is_sorted(first, last, {}, whole))
        std::ranges::sort(first, last, {}, whole);
      first = std::adjacent_find(last, end, ties);
    }
  }

  template <class Element>
  static void reorder(Element* to, const Element* from, int64_t length) {
    Scratch& it = scratch();
    if (to == from) {
      from = static_cast<Element*>(std::memcpy(it.keys.data(), from, length * sizeof(Element)));
    }
    for (int64_t i = 0; i < length; ++i)
      std::memcpy(to + i, from + (it.order[i] & place_mask), sizeof(Element));
  }

  /// Calls `visit(piece, first, keys, range)` for each stretch of each piece, the pieces at once.
  template <class Visit>
  void for_each_stretch(const Run<T>& run, int64_t pieces, const Visit& visit) const {
    const int64_t share = ceil_div(run.length, pieces);
    parallel_for(pieces, [&](int64_t piece) {
      std::array<Key, 512> keys;
      const int64_t end = std::min(run.length, (piece + 1) * share);
      for (int64_t first = piece * share; first < end; first += std::ssize(keys)) {
        const int64_t count = std::min(std::ssize(keys), end - first);
        const KeyRange range = make_keys(keys.data(), run.in + first, count);
        visit(piece, first, std::span(keys).first(count), range);
      }
    });
  }

  KeyRange range_of(const Run<T>& run, int64_t pieces) const {
    const auto widen = [](KeyRange& it, KeyRange by) {
      it = {std::min(it.low, by.low), std::max(it.high, by.high)};
    };
    std::vector<KeyRange> ranges(pieces, {~Key{0}, 0});
    for_each_stretch(run, pieces,
                     [&](int64_t piece, int64_t /*first*/, auto /*keys*/, KeyRange own) {
                       widen(ranges[piece], own);
                     });
    for (const KeyRange it : ranges) widen(ranges[0], it);
    return ranges[0];
  }

  static void keep_order(const Run<T>& run) {
    if (run.positions[0] == nullptr) {
      std::memmove(run.values[0], run.in, run.length * sizeof(T));
    } else if (run.known != nullptr) {
      std::memmove(run.positions[0], run.known, run.length * sizeof(int64_t));
    } else {
      std::iota(run.positions[0], run.positions[0] + run.length, int64_t{0});
    }
  }

  /// Moves the elements to their buckets, in whichever of the two places they are not in. Keys are
  /// counted in fine bins, and neighbouring bins make buckets of about one size.
  std::vector<Run<T>> deal(const Run<T>& run, KeyRange range, int64_t pieces) const {
    // More buckets than this would be more streams than the cache holds.
    constexpr int64_t most_buckets = 1024;
    const int64_t wanted = std::max(longest_short_run / 8, run.length / most_buckets);
    const int shift = bits_beyond(range, std::min(log2_of(power_of_two_below(run.length)) - 3, 15));
    const auto bin_of = [low = range.low, shift](Key key) { return (key - low) >> shift; };
    const auto bins = static_cast<int64_t>(bin_of(range.high)) + 1;
    std::vector<std::vector<int64_t>> places(pieces, std::vector<int64_t>(bins));
    for_each_stretch(run, pieces, [&](int64_t piece, int64_t /*first*/, auto keys, KeyRange) {
      int64_t* const counts = places[piece].data();
      for (const Key key : keys) ++counts[bin_of(key)];
    });

    // Each piece's counts of bins become its counts of buckets, and then its places in them.
    std::vector<std::uint16_t> bucket_of(bins);
    std::vector<Run<T>> buckets(1);
    for (int64_t bin = 0; bin < bins; ++bin) {
      int64_t count = 0;
      for (const auto& it : places) count += it[bin];
      if (count > 0 && buckets.back().length > 0 && buckets.back().length + count > wanted)
        buckets.emplace_back();
      buckets.back().length += count;
      bucket_of[bin] = static_cast<std::uint16_t>(buckets.size() - 1);
      for (auto& it : places) {
        const int64_t own = std::exchange(it[bin], 0);
        it[bucket_of[bin]] += own;
      }
    }
    const int side = run.in == run.values[1] ? 0 : 1;
    int64_t total = 0;
    for (int64_t number = 0; number < std::ssize(buckets); ++number) {
      Run<T>& it = buckets[number];
      it.values = {run.values[0] + total, run.values[1] + total};
      if (run.positions[0] != nullptr)
        it.positions = {run.positions[0] + total, run.positions[1] + total};
      it.in = it.values[side];
      it.known = it.positions[side];
      for (auto& own : places) total += std::exchange(own[number], total);
    }

    for_each_stretch(run, pieces, [&](int64_t piece, int64_t first, auto keys, KeyRange) {
      const Run<T> own = run;  // So that no store can be thought to change it.
      const auto bin = bin_of;
      const std::uint16_t* const numbers = bucket_of.data();
      int64_t* const next = places[piece].data();
      T* const to = own.values[side];
      int64_t* const moved = own.positions[side];
      for (const Key key : keys) {
        const int64_t place = next[numbers[bin(key)]]++;
        if (moved != nullptr) moved[place] = own.known != nullptr ? own.known[first] : first;
        to[place] = own.in[first++];
      }
    });
    return buckets;
  }

  void sort_long(const Run<T>& run, int64_t threads) {
    const int64_t pieces = std::clamp<int64_t>(run.length >> 15, 1, threads);
    const KeyRange range = range_of(run, pieces);
    if (range.low == range.high) return keep_order(run);
    const std::vector<Run<T>> buckets = deal(run, range, pieces);
    const auto is_large = [&](const Run<T>& it) { return it.length > run.length / pieces / 4; };
    for (const Run<T>& it : buckets) {
      if (pieces == 1 || is_large(it)) add(it, pieces);
    }
    flush();
    if (pieces == 1) return;
    parallel_for_allocating(ceil_div(std::ssize(buckets), most_waiting), [&](int64_t task) {
      KeySort own(dtype_, descending_);
      for (const Run<T>& it :
           buckets | std::views::drop(task * most_waiting) | std::views::take(most_waiting)) {
        if (!is_large(it)) own.add(it);
      }
      own.flush();
    });
  }

  const LoopTable& loops_ = loops();
  DType dtype_;
  bool descending_;
  std::array<Run<T>, most_waiting> waiting_{};
  int count_ = 0;
};

}  // namespace ndgpu::cpu
