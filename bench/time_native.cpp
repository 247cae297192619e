// Times small operations through the C++ and C interfaces, on the default device.
#include <cstdio>

#include "c_handles.hpp"
#include "timing.hpp"

namespace nd = ndgpu;

namespace {

void run() {
  constexpr int rounds = 25;
  constexpr int operations = 4 * rounds;
  const std::vector<float> host(1024, 1.0F);
  const nd::Array a = nd::asarray(host);
  const nd::Array b = nd::asarray(host);
  const std::int64_t shape[] = {std::ssize(host)};
  const Handle c = call(ndgpu_asarray, host.data(), shape, 1, NDGPU_FLOAT32, nullptr);
  const Handle d = call(ndgpu_asarray, host.data(), shape, 1, NDGPU_FLOAT32, nullptr);

  const auto chain = [&] {
    nd::Array x = a;
    for (int i = 0; i < rounds; ++i) x = (x + b) * 0.5 - b * x;
  };
  const auto c_chain = [&] {
    Handle last;
    for (int i = 0; i < rounds; ++i) {
      const ndgpu_operand x = ndgpu_of(last ? last.get() : c.get());
      const Handle sum = call(ndgpu_add, x, ndgpu_of(d.get()));
      const Handle half = call(ndgpu_multiply, ndgpu_of(sum.get()), ndgpu_float(0.5));
      const Handle product = call(ndgpu_multiply, ndgpu_of(d.get()), x);
      last = call(ndgpu_subtract, ndgpu_of(half.get()), ndgpu_of(product.get()));
    }
  };
  const auto c_add = [&] { launched(call(ndgpu_add, ndgpu_of(c.get()), ndgpu_of(d.get()))); };
  const auto c_read = [&] {
    const ndgpu_index first = {NDGPU_AT, 0};
    const Handle sum = call(ndgpu_add, ndgpu_of(c.get()), ndgpu_int(1));
    float value = 0;
    check(ndgpu_copy_to_host(call(ndgpu_view, sum.get(), &first, 1).get(), &value, sizeof value));
  };

  const auto row = [](const char* title, double cpp, double plain, double target) {
    std::printf("| %s | %.3f | %.3f | %g |\n", title, cpp, plain, target);
  };
  std::printf("\n| microseconds on %s | C++ | C | H100 target |\n|---|--:|--:|--:|\n",
              a.device().name().c_str());
  row("record one operation", microseconds(3000, chain) / operations,
      microseconds(3000, c_chain) / operations, 0.08);
  row("small_add", microseconds(10000, [&] { nd::eval(a + b); }), microseconds(10000, c_add), 4.2);
  row("operation, then read", microseconds(3000, [&] { (a + 1)(0).item(); }),
      microseconds(3000, c_read), 14);
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
