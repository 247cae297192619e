// The part of the generator that says where a work item is: loop positions and addresses.
#pragma once

#include <set>
#include <string>

#include "gpu/arguments.hpp"
#include "gpu/schedule.hpp"

namespace ndgpu::gpu {

/// Unrolled loops are walked while the code is written. The current *point* says which copy of each
/// is being written, and names and addresses are those of that point.
class Indexing {
 public:
  Indexing(const KernelIr& kernel, const Schedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        held_loops_(schedule.holds_rows ? kernel.pass_loops() : 0),
        point_(kernel.extents.size(), 0) {}

  /// Calls `visit` at every point of `loops`, innermost loop fastest.
  template <class Visit>
  void for_each_point(Mask loops, const Visit& visit) {
    const std::vector<int> before = point_;
    for (int64_t copy = 0; copy < schedule_.copies(loops); ++copy) {
      int64_t below = schedule_.copies(loops);
      for (const int loop : Members(loops)) {
        below /= schedule_.loops[loop].unroll;
        point_[loop] = static_cast<int>(copy / below % schedule_.loops[loop].unroll);
      }
      visit();
    }
    point_ = before;
  }

  /// The copy of `loop` at the current point, which may be changed.
  int& copy_of(int loop) { return point_[loop]; }
  /// A variable's name, made distinct for each point of the loops that it varies with.
  std::string name(char prefix, int number, Mask loops) const;
  /// The expression for an argument, which is added to the struct.
  std::string field(FieldKind kind, int subject = 0, int loop = 0);
  std::string scalar(int number, DType dtype);
  const std::set<Field>& fields() const { return fields_; }
  DType index_dtype() const { return schedule_.wide ? int64 : int32; }

  /// Statements that set the positions of a scope's loops from the trip numbered `item`.
  std::string positions(int scope, const std::string& item);
  /// The same for these loops, which are given innermost first.
  std::string positions(const Dims& loops, std::string trip, const std::string& item = "");
  std::string positions(const TileSide& side, const std::string& trip);
  /// The same for a held row, whose positions serve all the passes.
  std::string held_positions();
  /// `loops`, less those that are written out in full.
  Mask looping(Mask loops) const { return schedule_.counted(loops) & ~held_loops_; }
  /// A loop's position. Past its end it is one that is safe to read, and `in_range` is false.
  std::string position(int loop) const;
  /// The condition that the point exists in `loops`; empty if it always does.
  std::string in_range(Mask loops) const;
  std::string address(int operand);

 private:
  std::string copies_of_position(int loop, const std::string& trip);

  const KernelIr& kernel_;
  const Schedule& schedule_;
  Mask held_loops_;
  std::vector<int> point_;
  std::set<Field> fields_;
};

}  // namespace ndgpu::gpu
