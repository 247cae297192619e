// Times lazy code, and tries a device out.
#include "inspect/measure.hpp"

#include <chrono>
#include <map>

#include "ndgpu/ndgpu.hpp"
#include "ops/compose.hpp"

namespace ndgpu {

double timeit(const std::function<Arrays()>& function) {
  std::vector<const Array*> wanted;
  const auto batch = [&](int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t call = 0; call < calls; ++call) {
      const Arrays results = function();
      wanted.clear();
      for (const Array& it : results) wanted.push_back(&it);
      eval(wanted);
      flush_all();
    }
    synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           static_cast<double>(calls);
  };
  // A small tape may be interpreted twice before it is compiled.
  double once = batch(1);
  for (int call = 0; call < 3 && (call == 0 || once < 0.5); ++call) once = batch(1);
  if (once > 0.5) return once;
  const auto calls_in = [](double seconds, double each) {
    return 1 + static_cast<int64_t>(seconds / each);
  };
  const int64_t calls = calls_in(0.02, batch(calls_in(0.002, once)));
  std::array<double, 5> times{};
  for (double& time : times) time = batch(calls);
  std::ranges::sort(times);
  return times[2];
}

double bandwidth_of(Device device) {
  static std::mutex mutex;
  static std::map<std::string, double> known;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(device.name()); found != known.end()) return found->second;
  const Unobserved hidden;
  const Engine& engine = device.engine();
  const int64_t room =
      environment_number("NDGPU_MEMORY_LIMIT", 1).value_or(engine.info().memory_bytes) -
      engine.stats().bytes_in_use;
  const Array x = arange(0, std::clamp<int64_t>(room / 32, 1, 1 << 26), 1, int32, device);
  eval(x);
  return known[device.name()] =
             2 * static_cast<double>(x.nbytes()) / timeit([&] { return Arrays{x.copy()}; });
}

DeviceFigures test_device(Device device) {
  constexpr int64_t side = 300;
  constexpr int64_t size = side * side;
  const auto expect = [&](const char* what, const Array& found, const auto& formula) {
    const std::vector<int64_t> values = found.to_vector<int64_t>();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      if (values[i] != formula(i))
        fail(ErrorKind::device, device.name(), ": ", what, " gives ", values[i], " at ", i,
             ", not ", formula(i));
    }
  };
  std::vector<std::int32_t> counting(size);
  for (int i = 0; i < size; ++i) counting[i] = i;
  const Array x = asarray(counting, device);
  const Array backwards = flip(x);
  expect("a copy", x, [](int64_t i) { return i; });
  expect("a map", round(exp(log((backwards % 1000).astype(float32) + 1))),
         [](int64_t i) { return (size - 1 - i) % 1000 + 1; });
  expect("a sum", sum(x), [](int64_t) { return size * (size - 1) / 2; });
  expect("a scan", cumsum(x), [](int64_t i) { return i * (i + 1) / 2; });
  expect("a sort", sort(backwards), [](int64_t i) { return i; });
  expect("a gather", x(backwards * 1), [](int64_t i) { return size - 1 - i; });
  expect("a scatter", bincount(x % 3), [](int64_t) { return size / 3; });
  expect("a product",
         matmul(reshape(x, {side, side}).astype(float32), eye(side, {}, 0, float32, device)),
         [](int64_t i) { return i; });
  const Array small = x(Slice{0, 1024}).copy();
  if (!device.engine().is_cpu()) {
    Kernel("KERNEL twice(GLOBAL i32* x) { x[GLOBAL_ID] *= 2; }")({small});
    expect("a kernel from source", small, [](int64_t i) { return 2 * i; });
  }
  return {bandwidth_of(device), timeit([&] { return Arrays{small + small}; })};
}

void set_line_finder(std::function<std::string()> finder) { set_site_finder(std::move(finder)); }

}  // namespace ndgpu
