// Plugs a kernel's values into skeletons/contraction.h, as three functions: one that computes a
// square of each factor, and one that finishes and stores a square of results.
#include "gpu/contraction.hpp"

#include "core/error.hpp"
#include "gpu/embedded.hpp"
#include "gpu/writer.hpp"

namespace ndgpu::gpu {
namespace {

/// Writes one of the functions. A square is `Run square[RUN]`.
class Part : public Writer {
 public:
  Part(const KernelIr& kernel, const Schedule& schedule, const Tiling& tiling,
       std::set<Field>& fields)
      : Writer(kernel, schedule), tiling_(tiling), fields_(fields) {}

  std::string load(const char* name, const TileSide& side) {
    const auto& sum = tiling_.sum;
    const std::string zero = value(kernel_.values[tiling_.fold].argument[1]);
    return function(name, side, sum, [&](const std::string& element) {
      const std::string exists = at_.in_range(bit(sum[0]));
      const std::string term = value(side.factor);
      return text_of(element, " = ",
                     exists.empty() ? term : text_of(exists, " ? ", term, " : ", zero), ";\n");
    });
  }

  std::string store() {
    const Value& fold = kernel_.values[tiling_.fold];
    return function(
        "store", tiling_.sides[0], tiling_.sides[1].loops,
        [&](const std::string& element) {
          return text_of("const ", type_name(fold.dtype), ' ',
                         at_.name('v', tiling_.fold, kernel_.outer_loops()), " = ", element, ";\n");
        },
        true);
  }

  /// What the skeleton needs to know besides.
  std::string macros() {
    constexpr int pass = outer_scope + 1;
    const Value& fold = kernel_.values[tiling_.fold];
    std::string text = dtype_macros(fold.dtype) + "#define BUFFERS";
    for (int buffer = 0; buffer < std::ssize(kernel_.buffers); ++buffer)
      text += text_of(" b", buffer, ',');
    const std::string total = at_.field(FieldKind::total, pass);
    text += text_of("\n#define PARAMETERS ", parameters(), "\n#define RUN ", tiling_.run,
                    "\n#define DEPTH ", tiling_.depth, "\n#define ZERO ", value(fold.argument[1]),
                    "\n#define SUM_RUNS ", total, "\n#define SHARE ",
                    kernel_.chunked ? at_.field(FieldKind::share, pass) : total, '\n');
    text += text_of("#define SLICES ", tiling_.slices, "\n#define RESIDENT_GROUPS ",
                    resident_tiles * 128 / schedule_.group, '\n');
    for (int number = 0; number < 2; ++number) {
      const TileSide& side = tiling_.sides[number];
      const std::string define = number == 0 ? "#define X_" : "#define Y_";
      text += text_of(define, "RUNS ", at_.field(FieldKind::runs, number), '\n', define, "LANES ",
                      side.lanes, '\n', define, "EACH ", side.each, '\n', define, "ALONG_SUM ",
                      side.along_sum, '\n');
    }
    text += text_of("typedef PACK(T, RUN, ", raw_type_of(tiling_.run * itemsize(fold.dtype)),
                    ") Run;\n", "FN Index chunk_of(Index batch, const Arguments p) {\n",
                    at_.positions(tiling_.batch, "batch"), "return ",
                    kernel_.chunked ? at_.position(0) : "0", ";\n}\n");
    fields_.insert(at_.fields().begin(), at_.fields().end());
    return text;
  }

 private:
  /// `line` gives the statement for an element of the square whose runs lie along the side
  /// `across`.
  template <class Line>
  std::string function(const char* name, const TileSide& across, const Dims& down, const Line& line,
                       bool stores = false) {
    std::string& body = blocks_[outer_scope];
    body = at_.positions(tiling_.batch, "batch");
    body += at_.positions(across, "across");
    body += at_.positions(down, "down");
    const int x = static_cast<int>(across.loops[0]);
    const int y = static_cast<int>(down[0]);
    at_.for_each_point(bit(x) | bit(y), [&] {
      const std::string statement =
          line(text_of("square[", at_.copy_of(y), "].at[", at_.copy_of(x), ']'));
      body += statement;
    });
    const std::string ending = stores ? stores_of(outer_scope) : "";
    fields_.insert(at_.fields().begin(), at_.fields().end());
    return text_of("FN void ", name, '(', parameters(),
                   "const Arguments p, Index batch, Index across, Index down, Run* square) {\n",
                   body, ending, "}\n");
  }

  const Tiling& tiling_;
  std::set<Field>& fields_;
};

}  // namespace

Source generate_contraction(const KernelIr& kernel, const Schedule& schedule, const Tiling& tiling,
                            const GpuInfo& gpu) {
  std::set<Field> fields;
  const auto part = [&] { return Part(kernel, schedule, tiling, fields); };
  const std::string code = text_of(part().macros(), part().load("load_x", tiling.sides[0]),
                                   part().load("load_y", tiling.sides[1]), part().store(),
                                   embedded_source("contraction.h"));
  return complete_source(kernel, schedule, fields, gpu, code);
}

}  // namespace ndgpu::gpu
