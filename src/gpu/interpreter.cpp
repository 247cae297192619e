// Writes the interpreters' sources, and launches them.
#include "gpu/interpreter.hpp"

#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "gpu/embedded.hpp"
#include "gpu/prelude.hpp"
#include "ir/signature.hpp"

namespace ndgpu::gpu {
namespace {

/// A function of `code` and the arguments `a`, `b` and `c`, with a case for each of `operations`.
std::string dispatch(std::string_view declaration, std::span<const Op> operations, DType dtype,
                     const GpuInfo& gpu) {
  // Mesa lowers a switch to nested branches, and llvmpipe crashes on a deep nest.
  const int cases_per_switch = gpu.has_ptx ? std::numeric_limits<int>::max() : 16;
  int case_count = 0;
  std::string text = text_of("FN T ", declaration, " {\nT result = a;\nswitch (code) {\n");
  for (const Op op : operations) {
    for (const DType computed : {dtype, bool_}) {
      if (op != Op::copy && (!has_formula(op, computed) || op == Op::make_complex)) continue;
      if (++case_count % cases_per_switch == 0) text += "}\nswitch (code) {\n";
      text += text_of("case ", script_code(op, computed == bool_), ": result = (T)",
                      op == Op::copy ? "" : formula_name(row_of(op).name, computed));
      for (int i = 0; i < arity_of(op); ++i) {
        const bool truth = computed == bool_ || (op == Op::where && i == 0);
        text += text_of(i == 0 ? "(" : ", ", "abc"[i], truth ? " != 0" : "");
      }
      text += "); break;\n";
    }
  }
  return text + "}\nreturn result;\n}\n";
}

std::string interpreter_source(DType dtype, bool costly, const GpuInfo& gpu) {
  std::vector<Op> maps;
  for (int number = 0; number < op_count; ++number) {
    const auto op = static_cast<Op>(number);
    if (!is_rare(op) && (costly || !is_costly(op))) maps.push_back(op);
  }
  std::string buffers;
  for (int number = 0; number < script_buffers; ++number) buffers += text_of(" X(", number, ')');
  const Needs needs{.dtypes = member(dtype) | member(bool_),
                    .exchanged = member(dtype),
                    .group = full_group(gpu),
                    .full_groups = true};
  return text_of(prelude(needs, gpu), dtype_macros(dtype), "#define SCRIPT_LENGTH ",
                 script_length(gpu), "\n#define SCRIPT_BUFFERS ", script_buffers,
                 "\n#define BOOL_PLACE ", bool_place, "\n#define FOR_EACH_BUFFER(X)", buffers, '\n',
                 dispatch("apply(i32 code, T a, T b, T c)", maps, dtype, gpu),
                 dispatch("fold(i32 code, T a, T b)", fold_ops, dtype, gpu),
                 embedded_source("interpreter.h"));
}

class BoundScript final : public Executable {
 public:
  BoundScript(GpuFunction& function, Script& script, const GpuInfo& gpu)
      : function_(function),
        instructions_(std::move(script.instructions)),
        groups_(script.groups),
        gpu_(gpu) {}

  void launch(std::span<void* const> buffers, std::span<const ElementBits> /*scalars*/) override {
    std::array<void*, script_buffers> all;
    std::fill(std::ranges::copy(buffers, all.begin()).out, all.end(), buffers.front());
    const uint64_t length = instructions_.size();
    std::vector<std::byte> arguments(sizeof length +
                                     script_length(gpu_) * sizeof(ScriptInstruction));
    std::memcpy(arguments.data(), &length, sizeof length);
    std::memcpy(&arguments[sizeof length], instructions_.data(),
                length * sizeof(ScriptInstruction));
    function_.launch(groups_, full_group(gpu_), all, arguments);
  }

 private:
  GpuFunction& function_;
  std::vector<ScriptInstruction> instructions_;
  int64_t groups_;
  const GpuInfo& gpu_;
};

}  // namespace

int64_t script_length(const GpuInfo& gpu) {
  constexpr int64_t others = sizeof(uint64_t) + script_buffers * sizeof(void*);
  return (gpu.argument_bytes - others) / int64_t{sizeof(ScriptInstruction)};
}

GpuFunction& Interpreters::function_for(const Script& script) {
  const DType dtype = script.dtype == bool_ ? float32 : script.dtype;
  const bool costly = script.costly || functions_.contains({dtype, true});
  auto found = functions_.find({dtype, costly});
  if (found == functions_.end()) {
    auto built = compiler_.build(std::array{interpreter_source(dtype, costly, gpu_)});
    found = functions_.emplace(std::pair(dtype, costly), std::move(built.front())).first;
  }
  return *found->second;
}

std::unique_ptr<Executable> Interpreters::prepare(Script& script) {
  return std::make_unique<BoundScript>(function_for(script), script, gpu_);
}

}  // namespace ndgpu::gpu
