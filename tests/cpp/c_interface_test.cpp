// The C interface: that each kind of argument arrives, and that failures are statuses.
#include <deque>

#include "each_device.hpp"
#include "ndgpu/ndgpu.h"

namespace {

class C : public EachDevice {
 protected:
  ~C() override {
    for (ndgpu_array* array : made_) ndgpu_release(array);
  }

  /// The array that `function` returns, which is released after the test.
  template <class... Arguments>
  ndgpu_array* make(auto function, Arguments... arguments) {
    EXPECT_EQ(function(arguments..., &made_.emplace_back()), NDGPU_OK) << ndgpu_last_error();
    return made_.back();
  }

  ndgpu_array* matrix() {
    const std::int32_t data[] = {1, 2, 3, 4, 5, 6};
    return make(ndgpu_asarray, data, shape, 2, NDGPU_INT32, nullptr);
  }

  static std::string text(const ndgpu_array* array) {
    const char* result = "";
    EXPECT_EQ(ndgpu_array_str(array, &result), NDGPU_OK) << ndgpu_last_error();
    return result;
  }

  static constexpr std::int64_t shape[] = {2, 3};

 private:
  std::deque<ndgpu_array*> made_;
};
INSTANTIATE_TEST_SUITE_P(Devices, C, EachDevice::names());

TEST_P(C, TheCatalogueTakesEachKindOfParameter) {
  ndgpu_array* const a = matrix();
  ndgpu_array* const both[] = {a, a};
  const ndgpu_array* joined = make(ndgpu_concat, both, 2, NDGPU_OPEN, NDGPU_INT8);
  EXPECT_EQ(text(make(ndgpu_searchsorted, make(ndgpu_sort, joined, -1, "", true, false),
                      ndgpu_int(2), "right", nullptr)),
            "4");

  ndgpu_array* found[2] = {};
  int count = 0;
  EXPECT_EQ(ndgpu_unique(joined, false, false, true, NDGPU_OPEN, true, found, 1, &count),
            NDGPU_ERROR_VALUE);
  ASSERT_EQ(ndgpu_unique(joined, false, false, true, NDGPU_OPEN, true, found, count, &count),
            NDGPU_OK);
  EXPECT_EQ(text(found[1]), "[2 2 2 2 2 2]");
  const ndgpu_index key = {.kind = NDGPU_ARRAY, .array = found[1]};
  EXPECT_EQ(ndgpu_ufunc_at("add", found[0], &key, 1, ndgpu_int(1)), NDGPU_OK);
  EXPECT_EQ(text(make(ndgpu_get_at, found[0], &key, 1)), "[9 9 9 9 9 9]");
  for (ndgpu_array* it : found) ndgpu_release(it);
}

TEST_P(C, AGeneratorIsAValueThatMovesOn) {
  ndgpu_generator generator = ndgpu_seeded(7);
  ndgpu_generator twin = generator;
  const auto draw = [&](ndgpu_generator* it) {
    return text(make(ndgpu_random_random, it, shape, 2, NDGPU_INFER, nullptr));
  };
  const std::string first = draw(&generator);
  EXPECT_NE(draw(&generator), first);
  EXPECT_EQ(draw(&twin), first);
}

TEST_P(C, HandlesDescribeTheirArrays) {
  const ndgpu_array* a = make(ndgpu_transpose, matrix());
  EXPECT_EQ(ndgpu_dtype_of(a), NDGPU_INT32);
  EXPECT_EQ(ndgpu_device_of(a), GetParam());
  EXPECT_EQ(std::tuple(ndgpu_ndim(a), ndgpu_size(a), ndgpu_nbytes(a)), std::tuple(2, 6, 24));
  EXPECT_EQ(std::pair(ndgpu_shape(a)[0], ndgpu_strides(a)[1]), std::pair(3L, 3L));
  std::array<std::int32_t, 6> host{};
  EXPECT_EQ(ndgpu_copy_to_host(a, host.data(), sizeof host), NDGPU_OK);
  EXPECT_EQ(host, (std::array{1, 4, 2, 5, 3, 6}));
}

TEST_P(C, ScalarsPromoteAsPythonsDo) {
  const ndgpu_operand a = ndgpu_of(matrix());
  EXPECT_EQ(ndgpu_dtype_of(make(ndgpu_add, a, ndgpu_int(1))), NDGPU_INT32);
  EXPECT_EQ(ndgpu_dtype_of(make(ndgpu_add, ndgpu_float(1), a)), NDGPU_FLOAT64);
  EXPECT_EQ(text(make(ndgpu_negative, ndgpu_complex(1, 2))), "(-1-2j)");
  EXPECT_EQ(text(make(ndgpu_full, nullptr, 0, ndgpu_uint(UINT64_MAX), NDGPU_INFER, "cpu")),
            "18446744073709551615");
}

TEST_P(C, ViewsWriteThrough) {
  ndgpu_array* a = matrix();
  const ndgpu_index odd[] = {{NDGPU_AT, -1}, {NDGPU_SLICE, NDGPU_OPEN, NDGPU_OPEN, -2}};
  ndgpu_array* view = make(ndgpu_view, a, odd, 2);
  EXPECT_EQ(ndgpu_multiply_into(ndgpu_of(view), ndgpu_int(-1), view), NDGPU_OK);
  EXPECT_EQ(ndgpu_assign_where(a, make(ndgpu_equal, ndgpu_of(a), ndgpu_int(2)), ndgpu_bool(false)),
            NDGPU_OK);
  EXPECT_EQ(text(make(ndgpu_clip, ndgpu_of(a), ndgpu_int(-5), ndgpu_none())),
            "[[ 1  0  3]\n [-4  5 -5]]");
}

TEST_P(C, ReductionsTakeOptionsOrNone) {
  const std::int64_t axis = 0;
  const ndgpu_reduce_options options = {&axis, 1, true, NDGPU_FLOAT32};
  EXPECT_EQ(text(make(ndgpu_sum, matrix(), &options)), "[[5. 7. 9.]]");
  EXPECT_EQ(text(make(ndgpu_argmax, matrix(), nullptr)), "5");
}

TEST_P(C, EinsumLinalgAndDlpack) {
  ndgpu_array* const both[] = {matrix(), matrix()};
  const ndgpu_array* gram = make(ndgpu_einsum, "ij,kj", both, 2, nullptr, "C");
  DLManagedTensorVersioned* tensor = nullptr;
  EXPECT_EQ(ndgpu_to_dlpack(gram, 1, &tensor), NDGPU_OK);
  EXPECT_EQ(text(make(ndgpu_from_dlpack, tensor)), "[[14 32]\n [32 77]]");
  ndgpu_array* result = nullptr;
  EXPECT_EQ(ndgpu_linalg_inv(matrix(), &result), NDGPU_ERROR_LINALG);
}

TEST_P(C, LentMemoryCanBeWrappedAndWrittenBack) {
  ndgpu_array* x = matrix();
  ndgpu_loan_terms terms{.dtype = NDGPU_INT16, .order = 'F', .writes = true};
  ndgpu_memory memory{};
  ndgpu_loan* loan = nullptr;
  EXPECT_EQ(ndgpu_borrow(x, &terms, &memory, &loan), NDGPU_ERROR_TYPE);
  terms.may_copy = true;
  ASSERT_EQ(ndgpu_borrow(x, &terms, &memory, &loan), NDGPU_OK);
  EXPECT_EQ(memory.strides[1], 2);
  int deleted = 0;
  ndgpu_array* wrapped = nullptr;
  const auto count = [](void* it) { ++*static_cast<int*>(it); };
  ASSERT_EQ(ndgpu_wrap(&memory, nullptr, count, &deleted, &wrapped), NDGPU_OK);
  EXPECT_EQ(ndgpu_add_into(ndgpu_of(wrapped), ndgpu_int(1), wrapped), NDGPU_OK);
  EXPECT_EQ(deleted, 0);
  ndgpu_release(wrapped);
  EXPECT_EQ(deleted, 1);
  EXPECT_EQ(ndgpu_give_back(loan), NDGPU_OK);
  EXPECT_EQ(text(x), "[[2 3 4]\n [5 6 7]]");
  memory = {.shape = shape, .ndim = 2, .dtype = NDGPU_INT8};
  EXPECT_EQ(ndgpu_wrap(&memory, nullptr, count, &deleted, &wrapped), NDGPU_ERROR_VALUE);
  EXPECT_EQ(deleted, 1);
  EXPECT_EQ(ndgpu_end_exclusive(x), NDGPU_ERROR_VALUE);
}

TEST_P(C, ALoanOnTheDevicesOwnQueueCopiesNothing) {
  ndgpu_handles handles{};
  EXPECT_EQ(ndgpu_native_handles(nullptr, &handles), NDGPU_OK);
  EXPECT_EQ(handles.queue == nullptr, GetParam() == "cpu");
  const ndgpu_index second_row{NDGPU_AT, 1};
  const ndgpu_array* row = make(ndgpu_view, matrix(), &second_row, 1);
  const ndgpu_loan_terms terms{.order = 'C', .stream = reinterpret_cast<intptr_t>(handles.queue)};
  ndgpu_memory memory{};
  ndgpu_loan* loan = nullptr;
  ASSERT_EQ(ndgpu_borrow(row, &terms, &memory, &loan), NDGPU_OK);
  ndgpu_array* wrapped = nullptr;
  ASSERT_EQ(ndgpu_wrap(&memory, nullptr, nullptr, nullptr, &wrapped), NDGPU_OK);
  EXPECT_EQ(text(wrapped), "[4 5 6]");
  EXPECT_EQ(ndgpu_assign(wrapped, ndgpu_int(0)), NDGPU_ERROR_VALUE);
  ndgpu_release(wrapped);
  EXPECT_EQ(ndgpu_give_back(loan), NDGPU_OK);
}

TEST_P(C, FilesAndDevicesRoundTrip) {
  const std::string path = testing::TempDir() + "ndgpu_c_interface.npy";
  const ndgpu_array* a =
      make(ndgpu_arange, ndgpu_int(1), ndgpu_int(7), ndgpu_int(2), NDGPU_INT8, "cpu");
  EXPECT_EQ(ndgpu_save(path.c_str(), make(ndgpu_to_device, a, nullptr)), NDGPU_OK);
  EXPECT_EQ(text(make(ndgpu_load, path.c_str(), nullptr)), "[1 3 5]");
  EXPECT_EQ(std::remove(path.c_str()), 0);
}

TEST_P(C, EvalLaunchesAndStatsCountIt) {
  ndgpu_counters before{};
  ndgpu_counters after{};
  ndgpu_array* const arrays[] = {make(ndgpu_ones, shape, 2, NDGPU_INFER, nullptr)};
  EXPECT_EQ(ndgpu_stats(GetParam().c_str(), &before), NDGPU_OK);
  EXPECT_EQ(ndgpu_eval(arrays, 1), NDGPU_OK);
  EXPECT_EQ(ndgpu_stats(GetParam().c_str(), &after), NDGPU_OK);
  EXPECT_EQ(after.launches - before.launches, 1);
}

TEST_P(C, FailuresAreStatusesWithMessages) {
  ndgpu_array* a = matrix();
  ndgpu_array* result = a;
  EXPECT_EQ(ndgpu_swapaxes(a, 0, 2, &result), NDGPU_ERROR_AXIS);
  EXPECT_EQ(result, nullptr);
  EXPECT_STREQ(ndgpu_last_error(), "swapaxes: axis 2 is out of bounds for 2 axes");
  EXPECT_EQ(ndgpu_sin(ndgpu_of(nullptr), &result), NDGPU_ERROR_VALUE);
  EXPECT_STREQ(ndgpu_last_error(), "ndgpu_sin: an argument that is needed is NULL");
  EXPECT_EQ(ndgpu_copy(a, nullptr), NDGPU_ERROR_VALUE);
  EXPECT_EQ(ndgpu_astype(a, NDGPU_INFER, &result), NDGPU_ERROR_VALUE);
  EXPECT_EQ(ndgpu_reshape(a, shape, -1, &result), NDGPU_ERROR_VALUE);
  EXPECT_EQ(ndgpu_add(ndgpu_of(a), ndgpu_int(INT64_MAX), &result), NDGPU_ERROR_OVERFLOW);
  EXPECT_EQ(ndgpu_load("no such file", nullptr, &result), NDGPU_ERROR_FILE);
  std::array<char, 23> too_small{};
  EXPECT_EQ(ndgpu_copy_to_host(a, too_small.data(), too_small.size()), NDGPU_ERROR_VALUE);
}

}  // namespace
