// Layout arithmetic, against listing every element.
#include "core/layout.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ndgpu {
namespace {

constexpr int64_t storage_size = 4 * 5 * 6;

std::multiset<int64_t> elements(const Layout& layout) {
  std::multiset<int64_t> all;
  for (int64_t number = 0; number < layout.size(); ++number) {
    int64_t place = layout.offset;
    for (int64_t axis = 0, rest = number; axis < layout.rank(); rest /= layout.shape[axis++]) {
      place += rest % layout.shape[axis] * layout.strides[axis];
    }
    all.insert(place);
  }
  return all;
}

/// A slice, with any steps, of a 4 by 5 by 6 array.
Layout random_slice(std::mt19937& random) {
  Layout layout = c_layout({4, 5, 6});
  for (int axis = 0; axis < 3; ++axis) {
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const int64_t start = below(layout.shape[axis]);
    const int64_t step = (1 + below(2)) * (below(2) == 0 ? 1 : -1);
    const int64_t room = step > 0 ? layout.shape[axis] - start : start + 1;
    layout.offset += start * layout.strides[axis];
    layout.shape[axis] = 1 + below(ceil_div(room, std::abs(step)));
    layout.strides[axis] *= step;
  }
  return layout;
}

TEST(Layout, NoOverlapIsMissedAndMostSlicesAreToldApart) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int disjoint = 0;
  int told_apart = 0;
  for (int round = 0; round < 5000; ++round) {
    const Layout a = random_slice(random);
    const Layout b = random_slice(random);
    const auto in_a = elements(a);
    if (std::ranges::any_of(elements(b), [&](int64_t it) { return in_a.contains(it); })) {
      ASSERT_TRUE(may_overlap(a, b));
      continue;
    }
    disjoint += 1;
    told_apart += may_overlap(a, b) ? 0 : 1;
  }
  EXPECT_GT(told_apart, disjoint * 9 / 10);
}

TEST(Layout, ARegionAndItsComplementCoverTheStorageOnce) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 1000; ++round) {
    const Layout region = random_slice(random);
    auto all = elements(region);
    const auto pieces = complement(region, storage_size).value();
    for (const Layout& piece : pieces) all.merge(elements(piece));
    ASSERT_EQ(all, elements(c_layout({storage_size})));
  }
}

}  // namespace
}  // namespace ndgpu
