// Reads a user's kernel, and compiles it for each device and dtype that it meets.
#include "ops/kernel_definition.hpp"

#include "core/error.hpp"
#include "gpu/user_source.hpp"
#include "gpu/watch.hpp"
#include "ops/launch_shape.hpp"

namespace ndgpu {

using namespace ops;
using gpu::Parameter;
using gpu::Passing;

KernelDefinition::KernelDefinition(std::string_view source, std::string_view name,
                                   Language language, std::vector<std::string> options)
    : source_(gpu::clean_text("Kernel", source)),
      language_(language),
      options_(std::move(options)),
      kernels_(gpu::find_kernels(source_, language, name)),
      folds_(language == Language::portable && gpu::folds_groups(source_)) {
  check_kernel_name(this->name());
  const gpu::Tokens code = gpu::tokenize(source_).code;
  nests_ = !std::ranges::search_n(code, 3, "<").empty();
  if (nests_ && language != Language::cuda) {
    fail(ErrorKind::value, this->name(),
         ": only CUDA C++ can launch kernels from a kernel; give the language as 'cuda'");
  }
  for (const Parameter& it : parameters()) {
    const bool own =
        it.passing == Passing::strided || it.passing == Passing::generator || it.is_generic();
    const bool known =
        is_portable() ? own || it.dtype : it.passing == Passing::pointer || (it.dtype && !own);
    if (!known) {
      fail(ErrorKind::type, this->name(), ": ", it.name, " is ", it.type,
           ", which cannot be passed; spell it as a number type such as float or int");
    }
  }
}

Program KernelDefinition::program(std::span<const DType> dtypes, const GpuInfo& gpu,
                                  bool watched) const {
  if (!is_portable()) {
    return {language_ == Language::ptx ? source_ : text_of("#line 1 \"", name(), "\"\n", source_),
            language_, name(), options_, nests_};
  }
  const std::string text = watched ? gpu::watched_source(source_, kernels_) : source_;
  return {
      gpu::portable_source(text, gpu::find_kernels(text, language_, name()), dtypes, gpu, watched),
      language_, kernel_name, options_};
}

KernelDefinition::Variant KernelDefinition::variant(Engine& engine, std::span<const DType> dtypes,
                                                    bool watched) {
  std::string key;
  append_key(key, &engine);
  append_key(key, watched);
  for (size_t i = 0; is_portable() && i < dtypes.size(); ++i) {
    if (parameters()[i].is_generic()) append_key(key, dtypes[i]);
  }
  const std::lock_guard lock(mutex_);
  return variants_.get(key, [&] {
    const GpuInfo& gpu = engine.gpu().gpu_info();
    if (!is_portable() && (language_ == Language::opencl) != (gpu.dialect == Dialect::opencl)) {
      fail(ErrorKind::device, name(), ": ",
           language_ == Language::opencl ? "OpenCL C needs an OpenCL device"
           : nests_                      ? "a kernel that launches kernels needs a CUDA device"
                                         : "CUDA C++ and PTX need a CUDA device",
           ", and this is ", engine.name());
    }
    const auto function = compile_for_user(engine, program(dtypes, gpu, watched), name(), source_);
    return Variant{function, block_by_occupancy(*function, 0)};
  });
}

}  // namespace ndgpu
