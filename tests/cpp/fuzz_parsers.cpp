// For libFuzzer: the text of a `.npy` file, or the subscripts of an einsum. Either may be refused,
// but only by an `Error`.
#include <sys/mman.h>
#include <unistd.h>

#include "ndgpu/ndgpu.hpp"

namespace {

namespace nd = ndgpu;

void load(std::string_view header) {
  std::string bytes("\x93NUMPY\1\0", 8);
  bytes += {static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  bytes.append(header).append(256, '\3');
  static const int file = memfd_create("fuzz", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  nd::eval(nd::load("/proc/self/fd/" + std::to_string(file), "cpu").copy());
}

void contract(std::string_view subscripts, unsigned choices) {
  const nd::Dims shapes[] = {{}, {2}, {1, 2}, {2, 2}, {2, 3}, {0, 2}, {2, 2, 2}, {3, 1, 2, 2}};
  nd::Arrays operands;
  for (auto left = std::ranges::count(subscripts, ','); left >= 0 && operands.size() < 5; --left) {
    operands.push_back(nd::ones(shapes[choices % 8], nd::int32, "cpu"));
    choices /= 8;
  }
  nd::eval(nd::einsum(subscripts, operands));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (size < 2) return 0;
  const std::string_view text(data, size);
  try {
    if (text.starts_with('{')) {
      load(text);
    } else {
      contract(text.substr(2),
               static_cast<unsigned char>(text[0]) * 256U + static_cast<unsigned char>(text[1]));
    }
  } catch (const nd::Error&) {
    return 0;
  }
  return 0;
}
