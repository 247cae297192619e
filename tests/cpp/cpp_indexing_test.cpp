// C++'s `a[...]`, read and assigned to, against what the same spelling does in NumPy.
#include "each_device.hpp"
#include "expect_error.hpp"

namespace {

namespace nd = ndgpu;
using nd::Slice;
using Ints = std::vector<int>;

class CppIndexing : public EachDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, CppIndexing, EachDevice::names());

Ints to_ints(const nd::Array& x) { return x.to_vector<int>(); }

TEST_P(CppIndexing, AssignmentThroughAnIndexArrayWritesTheBase) {
  const nd::Array a = nd::asarray({0, 1, 2, 3});
  const nd::Array i = nd::asarray({0, 2});
  a[i] += 10;
  EXPECT_EQ(to_ints(a), (Ints{10, 1, 12, 3}));
  a[i] = 7;
  EXPECT_EQ(to_ints(a), (Ints{7, 1, 7, 3}));
  a(i) *= nd::asarray({2, 3});
  EXPECT_EQ(to_ints(a), (Ints{14, 1, 21, 3}));
  a(i + 1) = a(i);
  EXPECT_EQ(to_ints(a), (Ints{14, 14, 21, 21}));
}

TEST_P(CppIndexing, ARepeatedIndexIsUpdatedOnce) {
  const nd::Array a = nd::asarray({0, 0});
  a[nd::asarray({1, 1})] += 1;
  EXPECT_EQ(to_ints(a), (Ints{0, 1}));
}

TEST_P(CppIndexing, AssignmentThroughAMaskWritesTheBase) {
  const nd::Array a = nd::asarray({0, 1, 0, 3});
  a[a == 0] = 7;
  EXPECT_EQ(to_ints(a), (Ints{7, 1, 7, 3}));
  a(a > 2) -= 1;
  EXPECT_EQ(to_ints(a), (Ints{6, 1, 6, 2}));
  a[a == 6] = nd::asarray({4, 5});
  EXPECT_EQ(to_ints(a), (Ints{4, 1, 5, 2}));
}

TEST_P(CppIndexing, ArraysMixWithSlicesAndViews) {
  const nd::Array a = nd::zeros({2, 3}, nd::int32);
  const nd::Array i = nd::asarray({0, 2});
  a[Slice{}, i] += 1;
  a[1][i] = 5;
  nd::transpose(a)[i, 0] <<= 1;
  EXPECT_EQ(to_ints(a), (Ints{2, 0, 2, 5, 0, 5}));
}

TEST_P(CppIndexing, AssignmentToOneElementWritesTheBase) {
  const nd::Array a = nd::zeros({2, 2}, nd::int32);
  a[0, 0] = 1;
  a(0, 1) += 2;
  a[1][std::size_t{0}] = a[0, 1];
  a[-1, -1] += 3.9;  // NumPy adds in float64, and the assignment truncates.
  EXPECT_EQ(to_ints(a), (Ints{1, 2, 2, 3}));
}

TEST_P(CppIndexing, ANamedSelectionIsACopy) {
  const nd::Array a = nd::asarray({1, 2, 3});
  auto selected = a[nd::asarray({0, 1})];
  auto element = a[2];
  a[Slice{}] += 10;
  selected += 1;
  selected[0] = 0;
  element += 1;
  EXPECT_EQ(to_ints(selected), (Ints{0, 3}));
  EXPECT_EQ(element.item<int>(), 4);
  element = a[0];
  selected = a * 2;
  nd::eval(selected, element);
  EXPECT_EQ(to_ints(selected), (Ints{22, 24, 26}));
  EXPECT_EQ(to_ints(a), (Ints{11, 12, 13}));
}

TEST_P(CppIndexing, AScalarIndexGivesAViewAndAZeroDimensionalArrayACopy) {
  const nd::Array a = nd::zeros({2, 2}, nd::int32);
  nd::Array view = a[nd::argmax(nd::asarray({0, 9}))];
  nd::Array copy = a[nd::asarray(0)];
  view += 1;
  copy += 1;
  EXPECT_EQ(to_ints(a), (Ints{0, 0, 1, 1}));
  a[nd::asarray(0)] += 2;
  a.at(nd::sum(a[1]) - 1, 0) = 5;
  EXPECT_EQ(to_ints(a), (Ints{2, 2, 5, 1}));
}

TEST_P(CppIndexing, AnIndexOutlivesTheArrayThatItWasMadeFrom) {
  const nd::Array a = nd::asarray({0, 1, 0});
  const std::array key{nd::Index(a == 0)};
  nd::assign_at(a, key, 7);
  EXPECT_EQ(to_ints(a.index(key)), (Ints{7, 7}));
}

TEST_P(CppIndexing, AWriteThatNumPyRejectsThrows) {
  const nd::Array a = nd::asarray({1, 2, 3});
  const nd::Array i = nd::asarray({0, 1});
  EXPECT_ERROR(type, a[i] += 0.5);
  EXPECT_ERROR(value, a[i] = a);
  EXPECT_ERROR(value, nd::broadcast_to(a, {2, 3})[i] = 0);
  EXPECT_ERROR(value, nd::broadcast_to(a, {2, 3})[0, 0] += 1);
  EXPECT_ERROR(type, nd::sum(a)[nd::newaxis] = 0);
  EXPECT_ERROR(index, a[3] = 0);
  EXPECT_ERROR(overflow, a[std::string::npos] = 0);
  EXPECT_ERROR(overflow, a[Slice{0, std::string::npos}] = 0);
  EXPECT_EQ(to_ints(a), (Ints{1, 2, 3}));
}

TEST_P(CppIndexing, AnIndexOutOfBoundsIsRaisedOnceByTheAssignment) {
  const nd::Array a = nd::asarray({1, 2, 3});
  const nd::Array i = nd::asarray({0, 8}) + 1;
  EXPECT_ERROR(index, a[i] = 7);
  EXPECT_EQ(to_ints(a), (Ints{1, 2, 3}));
  EXPECT_ERROR(index, a[i] += 7);
  EXPECT_EQ(to_ints(a), (Ints{1, 2, 3}));
}

TEST_P(CppIndexing, SwapExchangesHandles) {
  const nd::Array a = nd::reshape(nd::arange(4), {2, 2});
  auto first = a[0];
  auto second = a[1];
  std::swap(first, second);
  EXPECT_EQ(to_ints(first), (Ints{2, 3}));
  EXPECT_EQ(to_ints(second), (Ints{0, 1}));
  EXPECT_EQ(to_ints(a), (Ints{0, 1, 2, 3}));
}

}  // namespace
