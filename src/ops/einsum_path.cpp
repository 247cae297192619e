// Searches for the order of an einsum's contractions.
#include "ops/einsum_path.hpp"

#include <limits>
#include <mutex>

#include "core/lru_cache.hpp"

namespace ndgpu::ops {
namespace {

constexpr size_t most_searched = 10;
constexpr double endless = std::numeric_limits<double>::infinity();

/// A group is a set of the tensors, and stands for their contraction.
class Search {
 public:
  Search(std::span<const Mask> tensors, Mask output, const Dims& extents)
      : tensors_(tensors), output_(output), extents_(extents) {
    for (int i = 0; i < std::ssize(tensors); ++i) list_.push_back(bit(i));
  }

  Path run() {
    while (list_.size() > most_searched) join_greedily();
    join_optimally();
    return path_;
  }

 private:
  /// Those that something outside the group needs.
  Mask labels_of(Mask group) const {
    Mask inside = 0;
    Mask outside = output_;
    for (int i = 0; i < std::ssize(tensors_); ++i)
      (contains(group, i) ? inside : outside) |= tensors_[i];
    return inside & outside;
  }

  double size_of(Mask labels) const {
    double size = 1;
    for (const int label : Members(labels)) size *= static_cast<double>(extents_[label]);
    return size;
  }

  void join(Mask a, Mask b) {
    const auto place = [&](Mask it) {
      return static_cast<int>(std::ranges::find(list_, it) - list_.begin());
    };
    path_.push_back({std::min(place(a), place(b)), std::max(place(a), place(b))});
    std::erase_if(list_, [&](Mask it) { return it == a || it == b; });
    list_.push_back(a | b);
  }

  /// Takes the pair that shares a label and frees the most memory.
  void join_greedily() {
    std::vector<Mask> labels(list_.size());
    std::ranges::transform(list_, labels.begin(), [&](Mask it) { return labels_of(it); });
    std::tuple<bool, double, Mask, Mask> best{true, endless, list_[0], list_[1]};
    for (size_t j = 1; j < list_.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        const double growth =
            size_of(labels_of(list_[i] | list_[j])) - size_of(labels[i]) - size_of(labels[j]);
        best = std::min(best, {(labels[i] & labels[j]) == 0, growth, list_[i], list_[j]});
      }
    }
    join(std::get<2>(best), std::get<3>(best));
  }

  /// Finds the cheapest way to split each subset of the list, smallest first.
  void join_optimally() {
    struct Subset {
      Mask group = 0;
      Mask labels = 0;
      double cost = 0;
      Mask part = 0;
    };
    std::vector<Subset> subsets(bit(std::ssize(list_)));
    for (Mask whole = 1; whole < subsets.size(); ++whole) {
      Subset& it = subsets[whole];
      for (const int member : Members(whole)) it.group |= list_[member];
      it.labels = labels_of(it.group);
      for (Mask part = (whole - 1) & whole; part > (whole ^ part); part = (part - 1) & whole) {
        const Subset& a = subsets[part];
        const Subset& b = subsets[whole ^ part];
        const double cost = a.cost + b.cost + size_of(a.labels | b.labels);
        if (it.part != 0 && cost >= it.cost) continue;
        it.cost = cost;
        it.part = part;
      }
    }
    const auto follow = [&](const auto& self, Mask whole) -> Mask {
      if (const Mask part = subsets[whole].part; part != 0) {
        const Mask first = self(self, whole ^ part);
        join(first, self(self, part));
      }
      return subsets[whole].group;
    };
    follow(follow, subsets.size() - 1);
  }

  std::span<const Mask> tensors_;
  Mask output_;
  const Dims& extents_;
  std::vector<Mask> list_;
  Path path_;
};

}  // namespace

Path find_path(std::span<const Mask> tensors, Mask output, const Dims& extents) {
  if (tensors.size() <= 2) return Path(tensors.size() - 1, {0, 1});
  constexpr int64_t most_paths = 1024;
  static std::mutex mutex;
  static LruCache<Path> paths(most_paths);
  std::string key;
  append_key(key, std::array<Mask, 2>{tensors.size(), output});
  append_key(key, tensors);
  append_key<int64_t>(key, extents);
  const std::lock_guard lock(mutex);
  return paths.get(key, [&] { return Search(tensors, output, extents).run(); });
}

}  // namespace ndgpu::ops
