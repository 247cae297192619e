// Orders a contraction's loops to suit memory, and picks the shape of its tiles.
#include "gpu/tiling.hpp"

#include <cstdlib>
#include <limits>

namespace ndgpu::gpu {
namespace {

/// The registers for a work item's totals, and the group memory for a step.
constexpr int total_bytes = 256;
constexpr int step_bytes = 24 << 10;
constexpr int largest_group = 128;
/// The most elements of the sum in a step, for each slice of a group.
constexpr int step_length = 16;
/// A limit on the instructions of what follows the sum, which is written out for every total.
constexpr int64_t most_code = 6000;

class Tiler {
 public:
  Tiler(const KernelIr& kernel, const Contraction& contraction, const PlanLimits& limits)
      : kernel_(kernel),
        contraction_(contraction),
        limits_(limits),
        bytes_(std::max(itemsize(kernel.values[contraction.fold].dtype), 4)),
        result_(kernel.operands[kernel.stores.front().operand].address),
        tiling_{.fold = contraction.fold, .run = 16 / bytes_} {}

  std::optional<Tiling> run() {
    const Mask outer = kernel_.outer_loops();
    const int nearest = ordered(outer, result_)[0];
    const int first = contains(contraction_.sides[1], nearest) ? 1 : 0;
    const Address* sum_guide = nullptr;
    for (int side = 0; side < 2; ++side) {
      const Mask loops = contraction_.sides[side ^ first];
      const Address& data = largest_load(loops);
      TileSide& it = tiling_.sides[side];
      it.factor = contraction_.factors[side ^ first];
      it.along_sum = contains(kernel_.pass_loops(), ordered(loops | kernel_.pass_loops(), data)[0]);
      const bool reads_more = kernel_.iterations(data.loops()) > kernel_.iterations(outer);
      const bool stores_runs = contains(loops, nearest);
      it.loops = ordered(loops, !it.along_sum && (reads_more || !stores_runs) ? data : result_);
      if (stores_runs) put_first(it.loops, nearest);
      it.runs = runs_of(it.loops);
      // Where the factor and the result lie along different loops, a tile needs some of each.
      if (stores_runs && reads_more && !it.along_sum && ordered(loops, data)[0] != it.loops[0]) {
        const int64_t runs = ceil_div(kernel_.extents[it.loops[0]], tiling_.run);
        it.piece = runs % 2 == 0 ? 2 : 1;
      }
      if (it.along_sum && (sum_guide == nullptr || kernel_.iterations(data.loops()) >
                                                       kernel_.iterations(sum_guide->loops())))
        sum_guide = &data;
    }
    tiling_.sum = ordered(kernel_.pass_loops(),
                          sum_guide != nullptr ? *sum_guide : largest_load(contraction_.sides[0]));
    runs_of(tiling_.sum);
    tiling_.batch = ordered(outer & ~contraction_.sides[0] & ~contraction_.sides[1], result_);
    return choose_shape() ? std::optional(std::move(tiling_)) : std::nullopt;
  }

 private:
  /// By rising stride, with those that it does not move along last.
  static Dims ordered(Mask loops, const Address& guide) {
    Dims order;
    for (const int loop : Members(loops)) order.push_back(loop);
    std::ranges::stable_sort(order, {}, [&](int64_t loop) {
      return static_cast<uint64_t>(std::abs(guide.stride(static_cast<int>(loop))) - 1);
    });
    return order;
  }

  static void put_first(Dims& loops, int64_t loop) {
    int64_t* place = std::ranges::find(loops, loop);
    std::rotate(loops.begin(), place, place + 1);
  }

  /// Counts the runs, once it has put first a loop that wastes little of them.
  int64_t runs_of(Dims& loops) const {
    const auto* fitting = std::ranges::find_if(loops, [&](int64_t loop) {
      return 4 * round_up(kernel_.extents[loop], tiling_.run) <= 5 * kernel_.extents[loop];
    });
    if (fitting != loops.end()) put_first(loops, *fitting);
    int64_t runs = ceil_div(kernel_.extents[loops[0]], tiling_.run);
    for (int i = 1; i < loops.size(); ++i)
      runs = saturating_product(runs, kernel_.extents[loops[i]]);
    return runs;
  }

  /// Of those that move along this side and the sum.
  const Address& largest_load(Mask side) const {
    const auto size = [&](const KernelOperand& it) {
      const Mask loops = it.address.loops();
      return (loops & side) != 0 && (loops & kernel_.pass_loops()) != 0 ? kernel_.iterations(loops)
                                                                        : 0;
    };
    return std::ranges::max_element(kernel_.operands, {}, size)->address;
  }

  /// The instructions that each result takes once its sum is known.
  int64_t closing_cost() const {
    int64_t cost = 0;
    for (int value = 0; value < std::ssize(kernel_.values); ++value) {
      const Mask loops = kernel_.varies[value];
      if ((loops & contraction_.sides[0]) == 0 || (loops & contraction_.sides[1]) == 0) continue;
      const Value& it = kernel_.values[value];
      const bool serial = it.kind == ValueKind::reduce && value != contraction_.fold;
      cost += kernel_.cost(value) * (serial ? 16 : 1);
    }
    return cost;
  }

  /// Takes the shape with the fewest instructions for each step, padding included.
  bool choose_shape() {
    const int run = tiling_.run;
    const Mask outer = kernel_.outer_loops() & ~Mask{kernel_.chunked ? 1U : 0U};
    const int64_t batches =
        kernel_.iterations(outer & ~contraction_.sides[0] & ~contraction_.sides[1]);
    const int64_t length = kernel_.longest_pass();
    // With few results, slices of each group share the sum, which is quicker than a second kernel.
    const int64_t results = kernel_.iterations(outer);
    const bool sliced = length >= 4 * step_length && results <= 2048 * limits_.units &&
                        saturating_product(results, length) <= limits_.units << 20 &&
                        limits_.full_group >= largest_group && !limits_.is_cramped;
    tiling_.slices = sliced ? 4 : 1;
    // A long sum can be split to fill the device.
    const int64_t filling = sliced ? 0 : 256 * limits_.units / std::max<int64_t>(length / 256, 1);
    const int64_t most_totals =
        std::min<int64_t>(sliced ? run * run : total_bytes / bytes_, most_code / closing_cost());
    auto [x, y] = tiling_.sides;
    double least = std::numeric_limits<double>::infinity();
    for (int group = largest_group / tiling_.slices; group >= 32; group /= 2) {
      for (x.lanes = 1; x.lanes <= group && group <= limits_.full_group; x.lanes *= 2) {
        y.lanes = group / x.lanes;
        for (int shape = 0; shape < 16; ++shape) {
          x.each = shape % 4 + 1;
          y.each = shape / 4 + 1;
          const int totals = x.each * y.each * run * run;
          const int wide = x.lanes * x.each + y.lanes * y.each;
          const int deepest =
              (limits_.is_cramped ? step_bytes / 2 : step_bytes) / (wide * run * 16);
          if (totals > most_totals || deepest < 2) continue;
          const int64_t tiles =
              saturating_product(saturating_product(x.tiles(), y.tiles()), batches);
          const double work =
              totals * bytes_ / 4.0 + 4.0 * (x.each + y.each) + 8.0 * run * wide / group;
          const double cost =
              work * static_cast<double>(std::max(saturating_product(tiles, group), filling));
          if (cost >= least) continue;
          least = cost;
          tiling_.sides = {x, y};
          tiling_.tiles = tiles;
          tiling_.depth = static_cast<int>(
              std::min<int64_t>(power_of_two_below(deepest), tiling_.slices * step_length / run));
        }
      }
    }
    return tiling_.tiles > 0;
  }

  const KernelIr& kernel_;
  const Contraction& contraction_;
  const PlanLimits& limits_;
  /// Those of the register that holds one element.
  int bytes_;
  const Address& result_;
  Tiling tiling_;
};

}  // namespace

std::optional<Tiling> make_tiling(const KernelIr& kernel, const PlanLimits& limits) {
  const auto contraction = kernel.contraction();
  return contraction ? Tiler(kernel, *contraction, limits).run() : std::nullopt;
}

int64_t tile_chunks(const KernelIr& kernel, const PlanLimits& limits) {
  const auto tiling = make_tiling(kernel, limits);
  if (!tiling) return 0;
  // One chunk more would leave a few groups to run after all the rest.
  const int64_t shortest = tiling->slices > 1 ? 1024 : 128;
  return std::max<int64_t>(
      std::min(resident_tiles * limits.units / tiling->tiles, kernel.longest_pass() / shortest), 1);
}

}  // namespace ndgpu::gpu
