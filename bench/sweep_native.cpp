// A call of each of the sweep's families through C++ and through C, as a module that it imports.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "c_handles.hpp"
#include "ndgpu/nanobind.hpp"

namespace nb = nanobind;
namespace nd = ndgpu;

namespace {

/// They are those of sweep_operands.py.
template <class Array>
struct Operands {
  Array x, y, i, j, q;
};

template <class Convert>
auto operands_from(const nb::list& objects, Convert convert) {
  return Operands{convert(objects[0]), convert(objects[1]), convert(objects[2]),
                  convert(objects[3]), convert(objects[4])};
}

using Cpp = const Operands<nd::Array>&;
using C = const Operands<const ndgpu_array*>&;

struct Forms {
  nd::Array (*cpp)(Cpp);
  Handle (*c)(C);
};

const std::map<std::string, Forms>& all_forms() {
  static constexpr std::int64_t rows[] = {1};
  static constexpr ndgpu_reduce_options along_rows{rows, 1, false, NDGPU_INFER};
  static const std::map<std::string, Forms> all = {
      {"xp.add(x, y)",
       {[](Cpp it) { return it.x + it.y; },
        [](C it) { return call(ndgpu_add, ndgpu_of(it.x), ndgpu_of(it.y)); }}},
      {"2 * x + 3 * y",
       {[](Cpp it) { return 2 * it.x + 3 * it.y; },
        [](C it) {
          const Handle first = call(ndgpu_multiply, ndgpu_int(2), ndgpu_of(it.x));
          const Handle second = call(ndgpu_multiply, ndgpu_int(3), ndgpu_of(it.y));
          return call(ndgpu_add, ndgpu_of(first.get()), ndgpu_of(second.get()));
        }}},
      {"special.softmax(x, 1)",
       {[](Cpp it) { return nd::softmax(it.x, 1); },
        [](C it) { return call(ndgpu_softmax, it.x, rows, 1); }}},
      {"xp.sum(x, axis=1)",
       {[](Cpp it) { return nd::sum(it.x, {.axis = 1}); },
        [](C it) { return call(ndgpu_sum, it.x, &along_rows); }}},
      {"xp.cumsum(x, 1)",
       {[](Cpp it) { return nd::cumsum(it.x, 1); },
        [](C it) { return call(ndgpu_cumsum, it.x, 1, NDGPU_INFER); }}},
      {"xp.sort(x, 1)",
       {[](Cpp it) { return nd::sort(it.x); },
        [](C it) { return call(ndgpu_sort, it.x, -1, "", true, false); }}},
      {"xp.bincount(i)",
       {[](Cpp it) { return nd::bincount(it.i); },
        [](C it) { return call(ndgpu_bincount, it.i, nullptr, 0); }}},
      {"xp.take(x, j, 0)",
       {[](Cpp it) { return nd::take(it.x, it.j, 0); },
        [](C it) { return call(ndgpu_take, it.x, it.j, 0, "raise"); }}},
      {"xp.append(x, y)",
       {[](Cpp it) { return nd::append(it.x, it.y); },
        [](C it) { return call(ndgpu_append, it.x, it.y, NDGPU_OPEN); }}},
      {"xp.transpose(x)",
       {[](Cpp it) { return nd::transpose(it.x); },
        [](C it) { return call(ndgpu_transpose, it.x); }}},
      {"xp.full_like(x, 3)",
       {[](Cpp it) { return nd::full_like(it.x, 3); },
        [](C it) { return call(ndgpu_full_like, it.x, ndgpu_int(3), NDGPU_INFER, nullptr); }}},
      {"xp.vdot(x, y)",
       {[](Cpp it) { return nd::vdot(it.x, it.y); },
        [](C it) { return call(ndgpu_vdot, it.x, it.y); }}},
      {"xp.linalg.inv(q)",
       {[](Cpp it) { return nd::linalg_inv(it.q); },
        [](C it) { return call(ndgpu_linalg_inv, it.q); }}},
      {"rng.permutation(x)",
       {[](Cpp it) {
          nd::Generator generator(0);
          return nd::random_permutation(generator, it.x);
        },
        [](C it) {
          ndgpu_generator generator = ndgpu_seeded(0);
          return call(ndgpu_random_permutation, &generator, ndgpu_of(it.x), 0, nullptr);
        }}},
      {"xp.fft.rfft(x)",
       {[](Cpp it) { return nd::fft_rfft(it.x); },
        [](C it) { return call(ndgpu_fft_rfft, it.x, NDGPU_OPEN, -1, ""); }}},
  };
  return all;
}

/// Makes and launches the call again and again, and gives its last result.
nb::object repeat(const std::string& language, const std::string& name, const nb::list& inputs,
                  int count) {
  const Forms& forms = all_forms().at(name);
  if (language == "C") {
    const auto operands =
        operands_from(inputs, [](nb::handle it) { return ndgpu_from_python(it.ptr()); });
    for (;;) {
      const Handle result = launched(forms.c(operands));
      if (--count == 0) return nb::steal(ndgpu_to_python(result.get()));
    }
  }
  const auto operands =
      operands_from(inputs, [](nb::handle it) { return nb::cast<nd::Array>(it); });
  for (;;) {
    const nd::Array result = forms.cpp(operands);
    nd::eval(result);
    if (--count == 0) return nb::cast(result);
  }
}

}  // namespace

NB_MODULE(sweep_native, module) {
  module.def("calls", [] {
    std::vector<std::string> names;
    for (const auto& it : all_forms()) names.push_back(it.first);
    return names;
  });
  module.def("repeat", repeat);
}
