// Compiles skeletons/merge.h and skeletons/radix.h, and launches their passes.
#include "gpu/sorter.hpp"

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "gpu/embedded.hpp"
#include "gpu/prelude.hpp"

namespace ndgpu::gpu {
namespace {

constexpr int64_t digits = 256;

int64_t merging_group(const PlanLimits& limits) {
  return std::min<int64_t>(limits.full_group, limits.is_cramped ? 128 : 256);
}

/// The elements for each work item. A tile must fit the 32 KiB of group memory that OpenCL
/// promises.
int64_t merging_items(DType dtype) { return 64 / std::max(itemsize(dtype), 4); }

/// The same, though NVIDIA's devices have 48 KiB.
int64_t radix_items(const Sorting& sorting, bool has_ptx) {
  const int bytes = std::max(itemsize(sorting.dtype), 4) + (sorting.positions ? 4 : 0);
  return (has_ptx ? 128 : 64) / bytes;
}

/// A byte of the keys takes about as long as one round of merging.
bool goes_by_radix(const Sorting& sorting, const PlanLimits& limits) {
  const int64_t tile = merging_group(limits) * merging_items(sorting.dtype);
  return !is_complex(sorting.dtype) && limits.full_group >= digits && !limits.is_cramped &&
         sorting.length > tile << (itemsize(sorting.dtype) - 1) &&
         sorting.length < (1 << 30) * 3LL / 2;
}

/// With short chunks, the groups that run together write to neighbouring addresses.
int64_t most_chunks(const Sorting& sorting, const PlanLimits& limits) {
  return ceil_div((itemsize(sorting.dtype) == 8 ? 12 : 48) * limits.units, sorting.rows);
}

/// A sort's buffers. One that is missing is never touched, and the output stands in for it.
struct SortBuffers {
  SortBuffers(std::span<void* const> all, const Sorting& sorting) : in(all[0]) {
    const auto buffer = [&](size_t number) { return all[number < all.size() ? number : 1]; };
    values = {buffer(sorting.positions ? 3 : 1), buffer(2)};
    positions = {buffer(1), buffer(4)};
  }

  void* in;
  /// The last pass writes the first of each pair.
  std::array<void*, 2> values{};
  std::array<void*, 2> positions{};
};

class RadixSort final : public Executable {
 public:
  RadixSort(std::span<const std::unique_ptr<GpuFunction>> stages, const Sorting& sorting,
            int64_t tile, int64_t most_chunks)
      : stages_(stages),
        sorting_(sorting),
        share_(round_up(ceil_div(sorting.length, most_chunks), tile)) {}

  int launch_count() const override { return 3 * itemsize(sorting_.dtype); }

  void launch(std::span<void* const> buffers, std::span<const ElementBits> /*scalars*/) override {
    const auto [in, values, positions] = SortBuffers(buffers, sorting_);
    const std::array used{in, values[0], values[1], positions[1], positions[0], buffers.back()};
    const int64_t chunks = ceil_div(sorting_.length, share_);
    const int64_t lanes = std::min(power_of_two_above(ceil_div(chunks, 4)), digits);
    for (int64_t byte = 0; byte < itemsize(sorting_.dtype); ++byte) {
      const std::array<int64_t, 6> arguments{sorting_.rows, sorting_.length, share_, chunks,
                                             byte,          log2_of(lanes)};
      for (int stage = 0; stage < 3; ++stage) {
        stages_[stage]->launch(sorting_.rows * (stage == 1 ? lanes : chunks), digits, used,
                               std::as_bytes(std::span(arguments)));
      }
    }
  }

 private:
  std::span<const std::unique_ptr<GpuFunction>> stages_;
  Sorting sorting_;
  int64_t share_;
};

class MergeSort final : public Executable {
 public:
  MergeSort(GpuFunction& function, const Sorting& sorting, int64_t group)
      : function_(function),
        sorting_(sorting),
        group_(group),
        tile_(group * merging_items(sorting.dtype)) {}

  int launch_count() const override {
    return 1 + log2_of(power_of_two_above(ceil_div(sorting_.length, tile_)));
  }

  void launch(std::span<void* const> buffers, std::span<const ElementBits> /*scalars*/) override {
    const auto [rows, length, dtype, descending, with_positions] = sorting_;
    const int64_t piece = std::clamp(power_of_two_above(length), tile_ / group_, tile_);
    const int64_t groups = ceil_div(rows, tile_ / piece) * ceil_div(length, tile_);
    auto [from, values, positions] = SortBuffers(buffers, sorting_);
    int64_t width = 0;
    for (int left = launch_count() - 1; left >= 0; --left) {
      const std::array arguments{rows, length, width, piece};
      const std::array used{from, values[left % 2], positions[1 - left % 2], positions[left % 2]};
      function_.launch(groups, group_, used, std::as_bytes(std::span(arguments)));
      from = values[left % 2];
      width = std::max(2 * width, tile_);
    }
  }

 private:
  GpuFunction& function_;
  Sorting sorting_;
  int64_t group_;
  int64_t tile_;
};

}  // namespace

Dims sort_scratch(const Sorting& sorting, const PlanLimits& limits) {
  if (sorting.length <= merging_group(limits) * merging_items(sorting.dtype)) return {};
  Dims bytes = sorting.spare_bytes();
  if (goes_by_radix(sorting, limits))
    bytes.push_back(4 * sorting.rows * (digits + 1) * (most_chunks(sorting, limits) + 1));
  return bytes;
}

std::unique_ptr<Executable> Sorters::prepare(const Sorting& sorting, const PlanLimits& limits) {
  const DType dtype = sorting.dtype;
  const bool radix = goes_by_radix(sorting, limits);
  const int64_t group = radix ? digits : merging_group(limits);
  const int64_t items = radix ? radix_items(sorting, gpu_.has_ptx) : merging_items(dtype);
  auto& functions = functions_[{dtype, sorting.descending, sorting.positions, radix}];
  if (functions.empty()) {
    const Needs needs{.dtypes = member(dtype) | member(part_of(dtype)),
                      .exchanged = radix ? member(uint32) : 0,
                      .group = static_cast<int>(group),
                      .full_groups = true};
    const std::string head =
        text_of(prelude(needs, gpu_), dtype_macros(dtype), "#define ITEMS ", items,
                "\n#define DESCENDING ", sorting.descending, "\n#define POSITIONS ",
                sorting.positions, "\n#define Key ", itemsize(dtype) == 8 ? "u64" : "u32", '\n');
    std::vector<std::string> sources;
    sources.reserve(3);
    for (int stage = 0; stage < (radix ? 3 : 1); ++stage) {
      sources.push_back(text_of("#define STAGE ", stage, '\n', head,
                                embedded_source(radix ? "radix.h" : "merge.h")));
    }
    functions = compiler_.build(sources);
  }
  if (!radix) return std::make_unique<MergeSort>(*functions.front(), sorting, group);
  return std::make_unique<RadixSort>(functions, sorting, digits * items,
                                     most_chunks(sorting, limits));
}

}  // namespace ndgpu::gpu
