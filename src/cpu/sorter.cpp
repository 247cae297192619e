// Sorts rows of real numbers by their keys, and of complex ones by comparison. Threads share out
// the rows, or the pieces of one long row.
#include "cpu/sorter.hpp"

#include <algorithm>
#include <numeric>

#include "cpu/key_sort.hpp"
#include "ir/host_formulas.hpp"

namespace ndgpu::cpu {
namespace {

constexpr int64_t least_task_elements = 1 << 13;

template <DType dtype>
void sort_by_comparison(const Run<host::Element<dtype>>& row, bool descending) {
  using F = host::Formulas<dtype>;
  std::vector<int64_t> order(row.length);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
    const bool reversed = descending && !F::f_isnan(row.in[i]) && !F::f_isnan(row.in[j]);
    const auto a = row.in[reversed ? j : i];
    const auto b = row.in[reversed ? i : j];
    return F::f_sorts_before(a, b) || (i < j && !F::f_sorts_before(b, a));
  });
  if (row.positions[0] != nullptr) {
    std::ranges::copy(order, row.positions[0]);
  } else {
    std::ranges::transform(order, row.values[0], [&](int64_t i) { return row.in[i]; });
  }
}

template <DType dtype>
class Sorter final : public Executable {
 public:
  explicit Sorter(const Sorting& sorting) : sorting_(sorting) {}

  void launch(std::span<void* const> buffers, std::span<const ElementBits> /*scalars*/) override {
    const int64_t length = sorting_.length;
    const bool splits_rows =
        sorting_.rows < thread_count() && length > 8 * least_task_elements && !is_complex(dtype);
    int64_t share = splits_rows ? sorting_.rows : ceil_div(least_task_elements, length);
    if (length <= KeySort<T>::longest_short_run) share = round_up(share, KeySort<T>::most_waiting);
    parallel_for_allocating(ceil_div(sorting_.rows, share), [&](int64_t task) {
      const int64_t first = task * share;
      const auto rows = std::views::iota(first, std::min(sorting_.rows, first + share));
      // A task's rows take turns with the scratch of its first, which stays in the cache.
      const auto run_of = [&](int64_t row) {
        return run_at(buffers, row * length, first * length);
      };
      if constexpr (is_complex(dtype)) {
        for (const int64_t row : rows) sort_by_comparison<dtype>(run_of(row), sorting_.descending);
      } else {
        KeySort<T> sort(dtype, sorting_.descending);
        for (const int64_t row : rows) sort.add(run_of(row), splits_rows ? thread_count() : 1);
        sort.flush();
      }
    });
  }

 private:
  using T = host::Element<dtype>;

  Run<T> run_at(std::span<void* const> buffers, int64_t first, int64_t scratch) const {
    const auto values = [&](int buffer, int64_t at) {
      return static_cast<T*>(buffers[buffer]) + at;
    };
    Run<T> run{
        .in = values(0, first),
        .values = {sorting_.positions ? values(3, scratch) : values(1, first), values(2, scratch)},
        .length = sorting_.length};
    if (sorting_.positions) {
      run.positions = {static_cast<int64_t*>(buffers[1]) + first,
                       static_cast<int64_t*>(buffers[4]) + scratch};
    }
    return run;
  }

  Sorting sorting_;
};

template <DType dtype>
std::unique_ptr<Executable> make_as(const Sorting& sorting) {
  if constexpr (is_half(dtype)) {
    return nullptr;  // These are sorted as float32.
  } else {
    return std::make_unique<Sorter<dtype>>(sorting);
  }
}

}  // namespace

std::unique_ptr<Executable> make_sorter(const Sorting& sorting) {
#define NDGPU_ROW(name, constant, kind, bytes) make_as<name>,
  static constexpr std::array makers{NDGPU_DTYPES(NDGPU_ROW)};
#undef NDGPU_ROW
  return makers[static_cast<int>(sorting.dtype)](sorting);
}

}  // namespace ndgpu::cpu
