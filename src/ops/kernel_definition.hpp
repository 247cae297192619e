// A user's kernel as it was given, and the functions that it has been compiled to.
#pragma once

#include "ndgpu/kernel.hpp"
#include "ops/user_code.hpp"

namespace ndgpu {

class KernelDefinition {
 public:
  KernelDefinition(std::string_view source, std::string_view name, Language language,
                   std::vector<std::string> options);

  const std::string& source() const { return source_; }
  const std::string& name() const { return kernels_.front().name; }
  Language language() const { return language_; }
  bool is_portable() const { return language_ == Language::portable; }
  const std::vector<std::string>& options() const { return options_; }
  const std::vector<gpu::Parameter>& parameters() const { return kernels_.front().parameters; }
  bool folds_groups() const { return folds_; }

  /// `dtypes` are its parameters'. A portable kernel that is `watched` takes a `gpu::Report` too.
  Program program(std::span<const DType> dtypes, const GpuInfo& gpu, bool watched) const;
  struct Variant {
    std::shared_ptr<GpuFunction> function;
    int64_t usual_block = 0;
  };
  Variant variant(Engine& engine, std::span<const DType> dtypes, bool watched);

 private:
  std::string source_;
  Language language_;
  std::vector<std::string> options_;
  std::vector<gpu::Signature> kernels_;
  bool folds_;
  bool nests_ = false;
  std::mutex mutex_;
  LruCache<Variant> variants_{64};
};

/// Throws unless the arguments suit the kernel, and returns their device.
Engine& check_arguments(KernelDefinition& kernel, std::span<const KernelArgument> arguments);
/// With a `report`, the kernel is watched. Returns the shape, unless there was no work item.
std::optional<LaunchShape> launch_kernel(KernelDefinition& kernel,
                                         std::span<const KernelArgument> arguments,
                                         const Launch& how, const Array* report = nullptr);

}  // namespace ndgpu
