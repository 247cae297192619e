// The C interface to users' kernels.
#include <variant>

#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_kernel {
  std::variant<nd::Kernel, nd::ElementwiseKernel, nd::ReductionKernel, nd::ScanKernel> it;
};

namespace {

template <class Kind>
const Kind& as(const ndgpu_kernel* kernel) {
  const Kind* it = std::get_if<Kind>(&required(kernel).it);
  if (it == nullptr) throw BadArgument{"the kernel is of another kind"};
  return *it;
}

std::string_view text(const char* given, const char* otherwise = nullptr) {
  return &required(given != nullptr ? given : otherwise);
}

std::vector<nd::Operand> to_operands(const ndgpu_operand* operands, int count) {
  std::vector<nd::Operand> all;
  for (const ndgpu_operand& it : to_span(operands, count)) all.push_back(to_operand(it));
  return all;
}

nd::Dims to_extents(std::span<const int64_t, 3> values) {
  return nd::Dims(std::span(values.begin(), std::ranges::find(values, 0)));
}

}  // namespace

ndgpu_status ndgpu_kernel_create(const char* source, const char* name, ndgpu_language language,
                                 const char* const* options, int option_count,
                                 ndgpu_kernel** result) {
  return produce(__func__, result, [&] {
    std::vector<std::string> words;
    for (const char* it : to_span(options, option_count)) words.emplace_back(text(it));
    return nd::Kernel(text(source), text(name, ""), to_member(language, nd::Language::opencl),
                      words);
  });
}

ndgpu_status ndgpu_kernel_launch(const ndgpu_kernel* kernel, const ndgpu_operand* arguments,
                                 int count, const ndgpu_launch* launch) {
  return guard(__func__, [&] {
    const ndgpu_launch how = launch != nullptr ? *launch : ndgpu_launch{};
    ndgpu_generator unused{};
    nd::Generator generator = to_generator(how.generator != nullptr ? how.generator : &unused);
    std::vector<nd::KernelArgument> all;
    all.reserve(to_span(arguments, count).size());
    for (const ndgpu_operand& it : to_span(arguments, count)) {
      const bool draws = it.kind == NDGPU_OPERAND_NONE && how.generator != nullptr;
      all.push_back(draws ? nd::KernelArgument(generator) : to_operand(it));
    }
    as<nd::Kernel>(kernel).launch(
        all, {to_extents(how.size), to_extents(how.grid), to_extents(how.block), how.shared_bytes});
  });
}

ndgpu_status ndgpu_elementwise_create(const char* in_params, const char* out_params,
                                      const char* operation, const char* name, const char* preamble,
                                      ndgpu_kernel** result) {
  NDGPU_PRODUCE(nd::ElementwiseKernel(text(in_params), text(out_params), text(operation),
                                      text(name, "elementwise"), text(preamble, "")));
}

ndgpu_status ndgpu_elementwise_call(const ndgpu_kernel* kernel, const ndgpu_operand* operands,
                                    int operand_count, ndgpu_array** results, int capacity,
                                    int* count) {
  NDGPU_GUARD(
      hand_over(as<nd::ElementwiseKernel>(kernel).call(to_operands(operands, operand_count)),
                results, capacity, required(count)));
}

ndgpu_status ndgpu_reduction_create(const char* in_params, const char* out_param,
                                    const char* map_expr, const char* reduce_expr,
                                    const char* post_map_expr, ndgpu_operand identity,
                                    const char* name, const char* preamble, ndgpu_kernel** result) {
  NDGPU_PRODUCE(nd::ReductionKernel(text(in_params), text(out_param), text(map_expr),
                                    text(reduce_expr), text(post_map_expr), to_scalar(identity),
                                    text(name, "reduction"), text(preamble, "")));
}

ndgpu_status ndgpu_reduction_call(const ndgpu_kernel* kernel, const ndgpu_operand* inputs,
                                  int count, const int64_t* axes, int axis_count, bool keepdims,
                                  ndgpu_array** result) {
  NDGPU_PRODUCE(as<nd::ReductionKernel>(kernel).call(to_operands(inputs, count),
                                                     to_axes(axes, axis_count), keepdims));
}

ndgpu_status ndgpu_scan_create(const char* in_params, const char* out_param, const char* map_expr,
                               const char* scan_expr, ndgpu_operand identity, const char* name,
                               const char* preamble, ndgpu_kernel** result) {
  NDGPU_PRODUCE(nd::ScanKernel(text(in_params), text(out_param), text(map_expr), text(scan_expr),
                               to_scalar(identity), text(name, "scan"), text(preamble, "")));
}

ndgpu_status ndgpu_scan_call(const ndgpu_kernel* kernel, const ndgpu_operand* inputs, int count,
                             int64_t axis, ndgpu_array** result) {
  NDGPU_PRODUCE(as<nd::ScanKernel>(kernel).call(to_operands(inputs, count), axis));
}

void ndgpu_kernel_release(ndgpu_kernel* kernel) { delete kernel; }

ndgpu_status ndgpu_resources(const ndgpu_kernel* kernel, int capability, const char* device,
                             ndgpu_dtype dtype, ndgpu_kernel_resources* result) {
  return guard(__func__, [&] {
    const nd::DType generic = to_maybe_dtype(dtype).value_or(nd::float32);
    const nd::KernelResources it =
        capability != 0 ? nd::resources(as<nd::Kernel>(kernel), capability, generic)
                        : nd::resources(kernel != nullptr ? &as<nd::Kernel>(kernel) : nullptr,
                                        nd::or_default(to_device(device)), generic);
    required(result) = {it.capability,   it.registers.value_or(-1), it.spill_bytes.value_or(-1),
                        it.shared_bytes, it.largest_block,          it.most_shared_bytes};
  });
}
