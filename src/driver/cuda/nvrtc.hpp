// NVIDIA's run-time compiler, which needs no GPU.
#pragma once

#include <optional>
#include <string>

#include "driver/cuda/api.hpp"
#include "driver/gpu_function.hpp"

namespace ndgpu::cuda {

class Nvrtc {
 public:
  /// The newest NVRTC, up to major version `newest`, that has machine code for a card of this
  /// compute capability (90 for 9.0).
  static std::optional<Nvrtc> find(int capability, int newest);

  int major() const { return major_; }
  /// The version, the architecture and the options.
  std::string identity() const;
  /// Such as "NVRTC 13.0 (libnvrtc.so.13)".
  const std::string& description() const { return description_; }
  struct Output {
    /// The kernel's linked name, a zero, then machine code, since an older driver could not load
    /// this compiler's PTX.
    std::string binary;
    /// Only with `details`.
    std::string ptx{};
    Resources resources{};
  };
  Output compile(const Program& source, bool details = false) const;

 private:
  explicit Nvrtc(const SharedLibrary& library, int capability);
  std::string link_device_runtime(const std::string& code) const;

  NvrtcApi api_;
  std::filesystem::path folder_;
  std::string description_;
  int major_ = 0;
  /// 0 if it has nothing for the card.
  int architecture_ = 0;
};

/// The message for a card that `Nvrtc::find` has nothing for, with the extra that supplies one.
std::string explain_missing_nvrtc(int capability, int driver_major);

}  // namespace ndgpu::cuda
