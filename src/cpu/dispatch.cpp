// Picks the loops for the processor that is running. All that is particular to x86 and glibc is
// here and in vector_math.cpp.
#include "core/error.hpp"
#include "cpu/loops.hpp"
#include "driver/shared_library.hpp"

namespace ndgpu::cpu {

std::string_view instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    return "AVX-512";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "AVX2";
#endif
  return "baseline instructions";
}

const void* find_vector_math(Op op, DType dtype, char isa, int lanes) {
  static const auto library = SharedLibrary::open("libmvec.so.1");
  if (!library) return nullptr;
  const char* operands = static_cast<int>(op) < unary_op_count ? "v_" : "vv_";
  return library->symbol(
      text_of("_ZGV", isa, 'N', lanes, operands, row_of(op).name, dtype == float32 ? "f" : "")
          .c_str());
}

const LoopTable& loops() {
  static const LoopTable table = [] {
    LoopTable found{};
#define NDGPU_ADD(set)   \
  set::add_loops(found); \
  set::add_moves(found); \
  set::add_sort_loops(found)
    NDGPU_ADD(baseline);
#ifdef __x86_64__
    if (instruction_set() == "AVX-512") {
      NDGPU_ADD(avx512);
      avx512::add_vector_math(found);
    } else if (instruction_set() == "AVX2") {
      NDGPU_ADD(avx2);
      avx2::add_vector_math(found);
    } else {
      baseline::add_vector_math(found);
    }
#endif
#undef NDGPU_ADD
    return found;
  }();
  return table;
}

}  // namespace ndgpu::cpu
