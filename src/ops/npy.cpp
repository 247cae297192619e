// Files in NumPy's `.npy` format, versions 1 to 3: a magic string, a header that is a Python
// dictionary, then the elements.
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <memory>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/layout.hpp"
#include "ops/map.hpp"

namespace ndgpu {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr int64_t longest_header = 1 << 16;
constexpr int64_t header_alignment = 64;

/// NumPy's code for a dtype, without the byte order.
std::string code_of(DType dtype) {
  if (dtype == bfloat16) return "bfloat16";
  return text_of("buifc"[static_cast<int>(kind_of(dtype))], itemsize(dtype));
}

struct Header {
  DType dtype = bool_;
  bool big_endian = false;
  bool fortran_order = false;
  Dims shape;
};

/// Reads the few Python literals that a header can hold. Its errors lack the file's name.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Mask seen = 0;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_dtype();
        seen |= bit(0);
      } else if (key == "fortran_order") {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
        seen |= bit(1);
      } else if (key == "shape") {
        read_shape();
        seen |= bit(2);
      } else {
        fail(ErrorKind::value, "its header has a key other than descr, fortran_order and shape");
      }
      take(",");
    }
    if (seen != 0b111) fail(ErrorKind::value, "its header lacks descr, fortran_order or shape");
    return header_;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(ErrorKind::value, "its header is damaged: ", token, " is missing");
  }

  std::string_view quoted() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  void read_dtype() {
    if (take("[")) fail(ErrorKind::type, "it holds records, which no ndgpu dtype can");
    std::string_view code = quoted();
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    for (int number = 0; number < dtype_count; ++number) {
      header_.dtype = static_cast<DType>(number);
      if (code == code_of(header_.dtype)) return;
    }
    if (code == "O") fail(ErrorKind::type, "it holds pickled objects, which are never loaded");
    const auto is_plain = [](unsigned char it) { return std::isalnum(it) != 0; };
    const std::string_view shown(code.begin(), std::ranges::find_if_not(code, is_plain));
    fail(ErrorKind::type, "its dtype, '", shown, "', is not one of ndgpu's");
  }

  void read_shape() {
    expect("(");
    while (!take(")")) {
      int64_t extent = 0;
      const auto [stop, status] = std::from_chars(rest_.begin(), rest_.end(), extent);
      if (status != std::errc{}) fail(ErrorKind::value, "its header has a shape that is damaged");
      rest_.remove_prefix(stop - rest_.begin());
      header_.shape.push_back(extent);
      take("L");  // Python 2 wrote its long integers so.
      take(",");
    }
  }

  std::string_view rest_;
  Header header_;
};

std::string read_text(std::istream& file, int64_t count) {
  std::string text(count, '\0');
  if (!file.read(text.data(), count)) fail(ErrorKind::value, "it ends inside its header");
  return text;
}

Header read_header(std::istream& file) {
  std::string start(magic.size(), '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("PK")) fail(ErrorKind::value, "it is a .npz archive, not a .npy file");
  if (start != magic) fail(ErrorKind::value, "it does not begin as a .npy file does");
  const int version = static_cast<unsigned char>(read_text(file, 2).front());
  if (version < 1 || version > 3)
    fail(ErrorKind::value, "its version is ", version, ", not 1 to 3");
  const std::string digits = read_text(file, version == 1 ? 2 : 4);
  int64_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  if (length > longest_header) {
    fail(ErrorKind::value, "its header of ", length, " bytes is past the limit of ",
         longest_header);
  }
  return HeaderParser(read_text(file, length)).parse();
}

Array read_array(const std::string& path, Device device) {
  const auto file_bytes = static_cast<int64_t>(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  const Header header = read_header(file);
  check_shape("its header", header.shape, header.dtype);
  Dims order = first_integers(header.shape.size());
  if (header.fortran_order) std::ranges::reverse(order);
  Layout layout = dense_layout(header.shape, order);
  const int64_t bytes = layout.size() * itemsize(header.dtype);
  if (const int64_t left = file_bytes - file.tellg(); left < bytes) {
    fail(ErrorKind::value, "it is cut short: shape ", header.shape, " of ", header.dtype, " needs ",
         bytes, " bytes, and it has ", left);
  }
  const auto memory = std::make_unique_for_overwrite<char[]>(bytes);
  char* const data = memory.get();
  if (!file.read(data, bytes)) throw std::system_error(errno, std::generic_category());
  const int word = itemsize(part_of(header.dtype));
  for (int64_t i = 0; header.big_endian && i < bytes; i += word)
    std::reverse(data + i, data + i + word);
  return device.engine().upload(data, std::move(layout), header.dtype);
}

std::string header_of(const Array& array, bool fortran_order) {
  const char* order = array.dtype() == bfloat16 ? "" : itemsize(array.dtype()) == 1 ? "|" : "<";
  std::string text = text_of("{'descr': '", order, code_of(array.dtype()),
                             "', 'fortran_order': ", fortran_order ? "True" : "False",
                             ", 'shape': ", array.shape(), ", }");
  constexpr int64_t before = magic.size() + 4;
  text.resize(round_up(before + std::ssize(text) + 1, header_alignment) - before - 1, ' ');
  text += '\n';
  return text_of(magic, '\1', '\0', static_cast<char>(text.size()),
                 static_cast<char>(text.size() >> 8), text);
}

}  // namespace

Array load(const std::string& path, MaybeDevice device) {
  check_path("load", path);
  const Device target = device ? *device : default_device();
  try {
    return read_array(path, target);
  } catch (const Error& error) {
    fail(error.kind(), "load: cannot read '", path, "': ", error.what());
  } catch (const std::system_error& error) {
    throw FileError(text_of("load: cannot read '", path, "': ", error.code().message()),
                    error.code());
  }
}

void save(const std::string& path, const Array& array) {
  const std::string target = path.ends_with(".npy") ? path : path + ".npy";
  const bool fortran_order =
      !is_c_contiguous(array.layout()) && is_c_contiguous(transpose(array).layout());
  const auto data = std::make_unique_for_overwrite<char[]>(array.nbytes());
  (fortran_order ? transpose(array) : array).copy_to_host(data.get());
  write_file("save", target,
             {header_of(array, fortran_order), std::string_view(data.get(), array.nbytes())});
}

}  // namespace ndgpu
