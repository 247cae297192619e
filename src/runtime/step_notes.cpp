// Describes a plan's steps.
#include "runtime/step_notes.hpp"

#include <iomanip>
#include <numeric>

#include "core/error.hpp"

namespace ndgpu {
namespace {

StepNote note_of(std::vector<int> entries, const Tape& tape) {
  constexpr size_t most_names = 6;
  std::ranges::sort(entries);
  std::vector<std::string> names;
  StepNote note{""};
  for (const int position : entries) {
    const Entry& entry = tape.entries[position];
    if (entry.site != 0 && !std::ranges::contains(note.sites, entry.site))
      note.sites.push_back(entry.site);
    std::string name = name_of(entry, tape);
    if (!std::ranges::contains(names, name)) names.push_back(std::move(name));
  }
  if (names.size() > most_names) {
    names.erase(names.begin() + most_names - 2, names.end() - 1);
    names.insert(names.end() - 1, "...");
  }
  for (const std::string& name : names) note.name += (note.name.empty() ? "" : ", ") + name;
  if (names.empty()) note.name = "copy a border";
  return note;
}

}  // namespace

StepNote note_of(const KernelIr& kernel, const Tape& tape, std::span<const PlanBuffer> buffers) {
  StepNote note = note_of(kernel.entries, tape);
  if (kernel.chunked) note.name += " (in chunks)";
  // Of each buffer, the most that one operand reads and the most that one writes.
  std::vector<std::array<int64_t, 2>> moved(kernel.buffers.size());
  for (int number = 0; number < std::ssize(kernel.operands); ++number) {
    const KernelOperand& it = kernel.operands[number];
    if (it.buffer == none) continue;
    const bool writes = std::ranges::contains(kernel.stores, number, &Store::operand);
    const Mask loops =
        it.indirect ? kernel.outer_loops() | kernel.pass_loops() : it.address.loops();
    const int64_t room = buffers[kernel.buffers[it.buffer]].bytes / itemsize(it.dtype);
    const int64_t count = kernel.routine ? room : std::min(kernel.iterations(loops), room);
    int64_t& most = moved[it.buffer][writes ? 1 : 0];
    // What follows a routine's result is its scratch memory.
    if (kernel.routine && number > kernel.stores.front().operand) break;
    if (most == 0)
      note.arrays +=
          text_of(note.arrays.empty() ? "" : ", ", writes ? "out " : "", it.dtype, '[', count, ']');
    most = std::max(most, count * itemsize(it.dtype));
  }
  for (const auto [read, written] : moved) note.bytes += read + written;
  if (const auto* it = kernel.routine ? std::get_if<Product>(&*kernel.routine) : nullptr) {
    note.bytes = itemsize(it->dtype) * (distinct_elements(it->left) + distinct_elements(it->right) +
                                        distinct_elements(it->result));
  }
  for (const Value& it : kernel.values) {
    if (it.kind == ValueKind::scalar)
      note.scalars.emplace_back(kernel.scalars[it.source], it.dtype);
  }
  return note;
}

StepNote note_of(const Script& script, const Tape& tape, std::span<const PlanBuffer> buffers) {
  std::vector<int> entries(script.last_entry - script.first_entry + 1);
  std::iota(entries.begin(), entries.end(), script.first_entry);
  StepNote note = note_of(entries, tape);
  note.name = "interpreted " + note.name;
  for (const int buffer : script.buffers) note.bytes += buffers[buffer].bytes;
  note.arrays = text_of(script.buffers.size(), " arrays of ", script.dtype);
  return note;
}

std::string words_for(const Scalar& value) {
  if (value.kind() == Kind::complex)
    return text_of('(', value.real(), std::showpos, value.imag(), "j)");
  if (value.kind() == Kind::real) return text_of(value.real());
  return value.real() < 0 ? text_of(value.as<int64_t>()) : text_of(value.bits());
}

Activity StepNote::activity(std::span<const ElementBits> values) const {
  return {Activity::Kind::kernel, name, sites.empty() ? std::vector{last_site()} : sites, bytes,
          [this, values] {
            std::string text = arrays;
            for (const auto& [number, dtype] : scalars)
              text += ", " + words_for(decode(&values[number], dtype));
            return text;
          }};
}

}  // namespace ndgpu
