// Compiles users' code, and words its errors.
#include "ops/user_code.hpp"

#include <charconv>

#include "core/error.hpp"
#include "ops/typing.hpp"

namespace ndgpu::ops {
namespace {

/// NVIDIA's OpenCL counts the lines of the whole text, whatever `#line` says.
std::string renumbered(const std::string& log, const std::string& text) {
  std::vector<std::string> places{""};
  std::string file = "ndgpu";
  int number = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    places.push_back(text_of(file, ':', ++number));
    if (!line.starts_with("#line 1 \"")) continue;
    file = line.substr(9, line.size() - 10);
    number = 0;
  }
  constexpr std::string_view mark = "<kernel>:";
  std::string result = log;
  for (size_t at = 0; (at = result.find(mark, at)) != std::string::npos; ++at) {
    size_t line = 0;
    const char* end =
        std::from_chars(&result[at + mark.size()], result.data() + result.size(), line).ptr;
    if (line != 0 && line < places.size()) result.replace(at, end - &result[at], places[line]);
  }
  return result;
}

/// NVRTC writes `name(3)`, and OpenCL's compilers `name:3:`.
int first_line_in(std::string_view log, const std::string& name) {
  int number = 0;
  for (size_t at = log.find(name); at != std::string_view::npos && number == 0;
       at = log.find(name, at + 1)) {
    const std::string_view rest = log.substr(at + name.size());
    if (rest.starts_with('(') || rest.starts_with(':'))
      std::from_chars(rest.begin() + 1, rest.end(), number);
  }
  return number;
}

}  // namespace

std::string quoted_line(std::string_view source, int64_t number) {
  std::istringstream lines{std::string(source)};
  std::string line;
  for (int read = 0; read < number; ++read) std::getline(lines, line);
  return number <= 0 || !lines ? "" : text_of(", at line ", number, ":\n  ", line);
}

void check_kernel_name(std::string_view name) {
  if (!gpu::is_identifier(name))
    fail(ErrorKind::value, "Kernel: the name '", name, "' is not a C identifier");
}

void check_argument(std::string_view name, std::string_view parameter, const Scalar& value,
                    DType dtype) {
  if (value.kind() > std::max(kind_of(dtype), Kind::signed_integer))
    fail(ErrorKind::type, name, ": ", parameter, " takes ", dtype, ", not a ",
         value.kind() == Kind::real ? "float" : "complex number");
  if (!fits(value, dtype)) check_storable(text_of(name, ": ", parameter), value, dtype);
}

Engine& compiling_engine(std::string_view name, std::span<const Operand> operands) {
  Engine& engine = common_device(name, operands).engine();
  if (engine.is_cpu()) {
    fail(ErrorKind::device, name, ": the device 'cpu' has no compiler, so it cannot run your ",
         "kernels; use a GPU, or an OpenCL device for the CPU, such as PoCL's");
  }
  return engine;
}

std::shared_ptr<GpuFunction> compile_for_user(Engine& engine, const Program& program,
                                              const std::string& name, std::string_view source) {
  try {
    return engine.compiler().get(program, name);
  } catch (const Error& error) {
    const std::string log = renumbered(error.what(), program.text);
    fail(error.kind(), name, ": does not compile for ", engine.name(),
         quoted_line(source, first_line_in(log, name)), '\n', log);
  }
}

}  // namespace ndgpu::ops
