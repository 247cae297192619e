// Small tape entries in the form that a GPU's interpreter runs, one after another in one launch.
// src/gpu/skeletons/interpreter.h declares the same structs.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/tape.hpp"

namespace ndgpu {

/// The most buffers that one script uses. As a place, it stands for a scalar.
inline constexpr int script_buffers = 16;
/// Added to the place of an operand that is bool.
inline constexpr int bool_place = 128;

struct ScriptOperand {
  /// The position of its first element, or a scalar's bits.
  uint64_t first = 0;
  std::int32_t row_stride = 0;
  std::int32_t column_stride = 0;
};

struct ScriptInstruction {
  /// The result, then the inputs.
  std::array<ScriptOperand, 1 + max_inputs> operands;
  std::array<std::uint8_t, 1 + max_inputs> places;
  std::int32_t count = 0;
  std::int32_t columns = 0;
  /// How many work items share a reduction to one value; 0 for a map.
  std::uint16_t lanes = 0;
  std::uint16_t code = 0;
};

constexpr int script_code(Op op, bool in_bool) {
  return 2 * static_cast<int>(op) + (in_bool ? 1 : 0);
}

/// Whether an interpreter needs all of the operations to run this one, and so is slow to compile.
constexpr bool is_costly(Op op) { return row_of(op).cost > 8; }

struct Script {
  /// Every operand has this dtype, or is bool.
  DType dtype = bool_;
  bool costly = false;
  /// With more than one, no work item touches an element that another writes.
  int64_t groups = 1;
  std::vector<ScriptInstruction> instructions;
  /// The plan's number for each buffer.
  std::vector<int> buffers;
  /// Where on the tape its entries begin and end.
  int first_entry = 0;
  int last_entry = 0;
};

}  // namespace ndgpu
