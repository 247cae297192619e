// A launch as a folder: its source, a `.npy` file for each memory, and a list of all the rest.
#include <charconv>
#include <fstream>
#include <iomanip>

#include "core/file.hpp"
#include "inspect/host_launch.hpp"
#include "ops/compose.hpp"

namespace ndgpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view heading = "ndgpu-launch";
#define NDGPU_ROW(name, constant) #name,
constexpr std::string_view languages[] = {NDGPU_LANGUAGES(NDGPU_ROW)};
#undef NDGPU_ROW

std::string listed(const Dims& dims) {
  std::string text = text_of(dims.size());
  for (const int64_t it : dims) text += text_of(' ', it);
  return text;
}

std::string line_for(const HostLaunch::Argument& argument) {
  if (const auto* it = std::get_if<HostLaunch::View>(&argument)) {
    return text_of("array ", it->memory, ' ', it->dtype,
                   it->writable ? " writable " : " read-only ", it->layout.offset, ' ',
                   listed(it->layout.shape), ' ', listed(it->layout.strides));
  }
  if (const auto* it = std::get_if<Generator::State>(&argument))
    return text_of("generator ", it->key, ' ', it->counter);
  const auto& it = std::get<Scalar>(argument);
  constexpr const char* kinds[] = {"bool ", "", "integer ", "real ", "complex "};
  return text_of(kinds[static_cast<int>(it.kind())], it.dtype() ? name_of(*it.dtype()) : "any", ' ',
                 std::setprecision(17),
                 it.kind() < Kind::real
                     ? words_for(it)
                     : text_of(std::setprecision(17), it.real(), ' ', it.imag()));
}

std::string read_text(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    const std::error_code code(errno, std::generic_category());
    throw FileError(text_of("replay: cannot read '", path.string(), "': ", code.message()), code);
  }
  return gpu::clean_text("replay", text_of(file.rdbuf()));
}

/// One line of the list. A word that is missing or wrong sets the stream's failure.
class Line : public std::istringstream {
 public:
  explicit Line(const std::string& text) : std::istringstream(text) {
    imbue(std::locale::classic());
  }

  template <class T = std::string>
  T next() {
    T value{};
    if constexpr (std::same_as<T, std::string>) {
      *this >> std::quoted(value);
    } else {
      const std::string word = next();
      const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), value);
      require(status == std::errc{} && end == word.data() + word.size());
    }
    return value;
  }
  void require(bool condition) {
    if (!condition) setstate(failbit);
  }
  DType dtype(const std::string& name) {
    const auto found = gpu::dtype_named(name);
    require(found.has_value());
    return found.value_or(bool_);
  }
  Dims dims() {
    Dims values;
    for (int count = next<int>(); count > 0 && !fail(); --count) values.push_back(next<int64_t>());
    return values;
  }
  Scalar number(const std::string& kind) {
    const std::string type = next();
    const auto value = [&]() -> Scalar {
      if (kind == "bool") return next<int>() != 0;
      if (kind == "integer")
        return (*this >> std::ws).peek() == '-' ? Scalar(next<int64_t>()) : next<uint64_t>();
      const std::complex<double> parts{next<double>(), next<double>()};
      return kind == "real" ? Scalar(parts.real()) : parts;
    }();
    return type == "any" ? value : value.typed(dtype(type));
  }
};

void read_view(Line& line, const fs::path& folder, HostLaunch& launch) {
  HostLaunch::View view{line.next<size_t>(), line.dtype(line.next())};
  const std::string access = line.next();
  view.writable = access == "writable";
  view.layout.offset = line.next<int64_t>();
  view.layout.shape = line.dims();
  view.layout.strides = line.dims();
  line.require(view.memory <= launch.memories.size() &&
               view.layout.rank() == view.layout.strides.size() &&
               (view.writable || access == "read-only"));
  if (!line) return;
  if (view.memory == launch.memories.size()) {
    const Array saved = load(folder / text_of(view.memory, ".npy"), "cpu");
    saved.copy_to_host(
        launch.memories.emplace_back(std::string(saved.nbytes(), '\0'), saved.dtype())
            .bytes.data());
  }
  check_shape("replay", view.layout.shape, view.dtype);
  const int64_t room = std::ssize(launch.memories[view.memory].bytes) / itemsize(view.dtype);
  bool fits = view.layout.offset >= 0 && view.layout.offset <= room;
  for (int axis = 0; axis < view.layout.rank(); ++axis)
    fits &= std::abs(static_cast<double>(view.layout.strides[axis])) *
                static_cast<double>(view.layout.shape[axis] - 1) <=
            static_cast<double>(room);
  if (view.layout.size() != 0 &&
      (!fits || span_of(view.layout)[0] < 0 || span_of(view.layout)[1] > room))
    fail(ErrorKind::value, "replay: an array of shape ", view.layout.shape, " does not lie within ",
         view.memory, ".npy");
  launch.arguments.emplace_back(std::move(view));
}

}  // namespace

std::string save_launch(const std::string& parent, const KernelDefinition& kernel,
                        const HostLaunch& launch) {
  fs::path folder;
  try {
    fs::create_directories(parent);
    for (int number = 1;
         !fs::create_directory(folder = fs::path(parent) / text_of(kernel.name(), '-', number));)
      ++number;
  } catch (const std::system_error& error) {
    throw FileError(
        text_of("check: cannot save a launch in '", parent, "': ", error.code().message()),
        error.code());
  }
  std::string text = text_of(heading, " 1\nkernel ", kernel.name(), "\nlanguage ",
                             languages[static_cast<int>(kernel.language())], '\n');
  for (const std::string& it : kernel.options()) text += text_of("option ", std::quoted(it), '\n');
  text += text_of("size ", listed(launch.how.size), "\ngrid ", listed(launch.how.grid), "\nblock ",
                  listed(launch.how.block), "\nshared_bytes ", launch.how.shared_bytes, '\n');
  std::vector<std::optional<Dims>> shapes(launch.memories.size());
  for (const HostLaunch::Argument& it : launch.arguments) {
    text += line_for(it) + '\n';
    const auto* view = std::get_if<HostLaunch::View>(&it);
    if (view != nullptr && is_c_layout(view->layout) &&
        view->dtype == launch.memories[view->memory].dtype &&
        view->layout.size() * itemsize(view->dtype) ==
            std::ssize(launch.memories[view->memory].bytes)) {
      shapes[view->memory] = view->layout.shape;
    }
  }
  for (size_t number = 0; number < shapes.size(); ++number) {
    const auto& [bytes, own] = launch.memories[number];
    const DType dtype = bytes.size() % itemsize(own) == 0 ? own : uint8;
    save(folder / text_of(number, ".npy"),
         asarray(bytes.data(), shapes[number].value_or(Dims{std::ssize(bytes) / itemsize(dtype)}),
                 dtype, "cpu"));
  }
  write_file("check", folder / "source.txt", {kernel.source()});
  write_file("check", folder / "launch.txt", {text});
  return folder;
}

std::pair<Kernel, HostLaunch> load_launch(const std::string& folder) {
  check_path("replay", folder);
  const fs::path path = fs::path(folder) / "launch.txt";
  std::istringstream lines(read_text(path));
  HostLaunch launch;
  std::string name;
  std::vector<std::string> options;
  int language = 0;
  bool headed = false;
  int number = 0;
  for (std::string text; ++number, std::getline(lines, text);) {
    Line line(text);
    const std::string word = line.next();
    if (!line) continue;
    if (!std::exchange(headed, true)) {
      line.require(word == heading && line.next<int>() == 1);
    } else if (word == "kernel") {
      name = line.next();
    } else if (word == "language") {
      language = static_cast<int>(std::ranges::find(languages, line.next()) - languages);
      line.require(language < std::ssize(languages));
    } else if (word == "option") {
      options.push_back(line.next());
    } else if (word == "size" || word == "grid" || word == "block") {
      (word == "size"   ? launch.how.size
       : word == "grid" ? launch.how.grid
                        : launch.how.block) = line.dims();
    } else if (word == "shared_bytes") {
      launch.how.shared_bytes = line.next<int64_t>();
    } else if (word == "array") {
      read_view(line, folder, launch);
    } else if (word == "generator") {
      launch.arguments.emplace_back(Generator::State{line.next<uint64_t>(), line.next<uint64_t>()});
    } else {
      line.require(word == "bool" || word == "integer" || word == "real" || word == "complex");
      launch.arguments.emplace_back(line.number(word));
    }
    if (std::string rest; !line || line >> rest)
      fail(ErrorKind::value, "replay: line ", number, " of '", path.string(),
           "' is not as version 1 has it: ", text);
  }
  if (!headed) fail(ErrorKind::value, "replay: '", path.string(), "' is empty");
  return {Kernel(read_text(fs::path(folder) / "source.txt"), name, static_cast<Language>(language),
                 options),
          std::move(launch)};
}

}  // namespace ndgpu
