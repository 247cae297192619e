// Shows the plan that is pending.
#include "core/error.hpp"
#include "ndgpu/inspect.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

std::string explain(const Array& x, bool code) {
  Engine& engine = x.device().engine();
  const Tape tape = engine.pending_tape(*x.storage());
  if (tape.entries.empty()) return "Nothing is pending for this array.\n";
  const Plan plan = make_plan(tape, engine.limits());
  std::string text =
      text_of(tape.entries.size(), " pending operation", tape.entries.size() == 1 ? "" : "s",
              " on ", engine.name(), ", in ", plan.kernels.size(),
              plan.kernels.size() == 1 ? " kernel\n" : " kernels\n");
  std::string sources;
  int number = 0;
  for (const KernelIr& kernel : plan.kernels) {
    const StepNote note = note_of(kernel, tape, plan.buffers);
    text += text_of(++number, ". ", note.name, '\n');
    if (!note.sites.empty()) text += text_of("   from ", lines_at(note.sites), '\n');
    text += text_of(
        "   moves ", note.bytes, " bytes: ", note.arrays, "\n   ends because ",
        kernel.cut != nullptr ? kernel.cut : "the kernel that uses its result cannot store that",
        '\n');
    const std::string source = code ? engine.source_of(kernel) : "";
    if (source.empty()) continue;
    // What comes before is the dialect, and the formulas.
    sources += text_of("\n// Kernel ", number, "\n",
                       source.substr(source.rfind("\ntypedef ", source.find(" Index;\n")) + 1));
    const std::string ptx = engine.gpu().assembly({source});
    if (!ptx.empty()) sources += text_of("\n// Kernel ", number, " as PTX\n", ptx);
  }
  return text + sources;
}

}  // namespace ndgpu
