// The part of the generator that says where a work item is.
#include "gpu/indexing.hpp"

#include <map>
#include <utility>

#include "core/error.hpp"

namespace ndgpu::gpu {

std::string Indexing::name(char prefix, int number, Mask loops) const {
  std::string text = prefix + std::to_string(number);
  for (const int loop : Members(loops)) {
    if (schedule_.loops[loop].unroll > 1) text += '_' + std::to_string(point_[loop]);
  }
  return text;
}

std::string Indexing::field(FieldKind kind, int subject, int loop) {
  const DType dtype = kind >= FieldKind::lane_mask ? int32 : index_dtype();
  return "p." + fields_.insert({-itemsize(dtype), kind, subject, loop, dtype}).first->name();
}

std::string Indexing::scalar(int number, DType dtype) {
  return "p." +
         fields_.insert({-itemsize(dtype), FieldKind::scalar, number, 0, dtype}).first->name();
}

std::string Indexing::positions(int scope, const std::string& item) {
  Dims loops;
  for (const int loop : Members(schedule_.counted(kernel_.scopes[scope].loops)))
    loops.push_back(loop);
  std::ranges::reverse(loops);
  const bool tiled = scope == outer_scope && schedule_.tile_x != none;
  return positions(loops, tiled ? text_of('(', item, " / ", tile_side * tile_side, ')') : item,
                   item);
}

std::string Indexing::positions(const Dims& loops, std::string trip, const std::string& item) {
  std::string text;
  for (int i = 0; i < loops.size(); ++i) {
    const int loop = static_cast<int>(loops[i]);
    std::string own = trip;
    if (i + 1 < loops.size()) {
      const std::string divisor = field(FieldKind::trips, loop);
      const std::string quotient =
          schedule_.wide ? text_of(trip, " / ", divisor)
                         : text_of("QUOTIENT(", trip, ", ", field(FieldKind::magic, loop), ", ",
                                   field(FieldKind::shift, loop), ')');
      text += text_of("const Index q", loop, " = ", quotient, ";\n");
      own = text_of('(', trip, " - q", loop, " * ", divisor, ')');
      trip = text_of('q', loop);
    }
    if (const int piece = schedule_.piece_of(loop); piece > 1)
      own = text_of('(', own, " * ", piece, " + ", item, " % ", piece, ')');
    const bool tiled = loop == schedule_.tile_x || loop == schedule_.tile_y;
    if (tiled)
      own = text_of('(', own, " * ", tile_side,
                    loop == schedule_.tile_x ? " + TILE_X(" : " + TILE_Y(", item, "))");
    text += copies_of_position(loop, own);
    if (tiled)
      text +=
          text_of("if (", position(loop), " >= ", field(FieldKind::extent, loop), ") return;\n");
  }
  return text;
}

std::string Indexing::positions(const TileSide& side, const std::string& trip) {
  if (side.piece == 0) return positions(side.loops, trip);
  Dims order = side.loops;
  std::swap(order[0], order[1]);
  return positions(order, text_of('(', trip, " / ", side.piece, ')'), trip);
}

std::string Indexing::copies_of_position(int loop, const std::string& trip) {
  const int run = schedule_.loops[loop].run;
  const bool held = contains(held_loops_, loop);
  std::string first;
  std::string text;
  for_each_point(bit(loop), [&] {
    const int copy = point_[loop];
    const std::string exists = in_range(bit(loop));
    std::string value = text_of(first, " + ", copy % run);
    if (copy >= run)
      value += text_of(" + ", copy / run * run, " * ", field(FieldKind::trips, loop));
    if (copy == 0) {
      first = position(loop);
      value = text_of(trip, " * ", run);
    }
    if (schedule_.loops[loop].overlaps) {
      if (copy == 0)
        value = text_of("min(", value, ", ", field(FieldKind::extent, loop), " - ", run, ')');
      text += text_of("KEPT const bool ", exists, " = ", value, " >= ", trip, " * ", run, ";\n");
    } else if (copy > 0 && !schedule_.loops[loop].exact) {
      if (!held || copy % run == 0) {
        text += text_of("KEPT const bool ", exists, " = ", held ? "holds0 & " : "", '(', value,
                        " < ", field(FieldKind::extent, loop), ");\n");
      }
      value = text_of(exists, " ? ", value, " : ", first);
    }
    text += text_of("const Index ", position(loop), " = ", value, ";\n");
  });
  return text;
}

std::string Indexing::held_positions() {
  const int loop = highest(held_loops_);
  return text_of("KEPT const bool holds0 = active & (lane < ", field(FieldKind::trips, loop),
                 ");\n", copies_of_position(loop, "(holds0 ? lane : 0)"));
}

std::string Indexing::position(int loop) const {
  if (schedule_.loops[loop].whole) return std::to_string(point_[loop]);
  return name('j', contains(held_loops_, loop) ? highest(held_loops_) : loop, bit(loop));
}

std::string Indexing::in_range(Mask loops) const {
  std::string text;
  for (const int loop : Members(schedule_.counted(loops))) {
    const bool held = contains(held_loops_, loop);
    if ((point_[loop] == 0 && !held && !schedule_.loops[loop].overlaps) ||
        schedule_.loops[loop].exact)
      continue;
    text += text.empty() ? "" : " && ";
    text += held ? text_of("holds", point_[loop] / schedule_.loops[loop].run)
                 : name('e', loop, bit(loop));
  }
  return text;
}

std::string Indexing::address(int operand) {
  const OperandShape& shape = schedule_.operands[operand];
  std::string text = field(FieldKind::offset, shape.twin) + " + (0";
  // Constants are gathered by their stride, so that one element always has one text.
  std::map<std::string, int> constants;
  for (const int loop : Members(shape.moves)) {
    const LoopShape& it = schedule_.loops[loop];
    const int twin = schedule_.stride_twins[operand * kernel_.loop_count() + loop];
    const std::string stride = contains(shape.unit, loop)
                                   ? ""
                                   : " * " + field(FieldKind::stride, twin / kernel_.loop_count(),
                                                   twin % kernel_.loop_count());
    const int copy = it.whole || it.exact || it.overlaps ? std::exchange(point_[loop], 0) : 0;
    if (!it.whole) text += " + " + position(loop) + stride;
    point_[loop] += copy;
    constants[stride] += copy;
  }
  for (const auto& [stride, count] : constants)
    text += count == 0 ? "" : text_of(" + ", count, stride);
  return text + ')';
}

}  // namespace ndgpu::gpu
