// Finding NVRTC, and compiling with it.
#include "driver/cuda/nvrtc.hpp"

#include <format>
#include <memory>
#include <vector>

#include "core/error.hpp"
#include "driver/cuda/toolkit.hpp"

namespace ndgpu::cuda {
namespace {

/// Fused multiply-add would make a fused result differ from the same operations run one by one.
constexpr const char* no_contraction = "--fmad=false";

/// What a compiler or a linker holds; empty if it will not say.
std::string fetch(void* holder, auto get_size, auto get) {
  std::size_t size = 0;
  get_size(holder, &size);
  std::string bytes(size, '\0');
  return size != 0 && get(holder, bytes.data()) == 0 ? bytes : "";
}

}  // namespace

std::string explain_missing_nvrtc(int capability, int driver_major) {
  if (capability < 35)
    return std::format("sm_{} is too old: CUDA 11 compiles for sm_35 and later", capability);
  const int newest_for_card = capability >= 75 ? 13 : capability >= 50 ? 12 : 11;
  return std::format(
      "no NVRTC was found that suits sm_{} and this driver; get one with: pip install "
      "'ndgpu[cuda{}]'",
      capability, std::min(newest_for_card, driver_major));
}

std::optional<Nvrtc> Nvrtc::find(int capability, int newest) {
  for (int major = newest; major >= 11; --major) {
    const auto library = open_toolkit_library(
        major == 11 ? "libnvrtc.so.11.2" : text_of("libnvrtc.so.", major), "cuda_nvrtc", major);
    if (!library) continue;
    Nvrtc nvrtc(*library, capability);
    if (nvrtc.architecture_ != 0) return nvrtc;
  }
  return {};
}

Nvrtc::Nvrtc(const SharedLibrary& library, int capability)
    : api_(library), folder_(library.path().parent_path()) {
  int minor = 0;
  api_.nvrtcVersion(&major_, &minor);
  description_ = text_of("NVRTC ", major_, '.', minor, " (", library.name(), ')');
  int count = 0;
  api_.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> architectures(count);
  api_.nvrtcGetSupportedArchs(architectures.data());
  // Machine code runs on later cards of the same major capability.
  for (const int it : architectures) {
    if (it / 10 == capability / 10 && it <= capability) architecture_ = std::max(architecture_, it);
  }
}

std::string Nvrtc::identity() const {
  return text_of(description_.substr(0, description_.find('(')), "sm_", architecture_, ' ',
                 no_contraction);
}

Nvrtc::Output Nvrtc::compile(const Program& source, bool details) const {
  const auto check = [&](int status, const std::string& log = {}) {
    if (status != 0)
      fail(ErrorKind::device, "NVRTC: ", api_.nvrtcGetErrorString(status), '\n', log.c_str());
  };
  void* program = nullptr;
  check(api_.nvrtcCreateProgram(&program, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<void*, decltype(api_.nvrtcDestroyProgram)> owner(&program,
                                                                         api_.nvrtcDestroyProgram);
  const char* name = source.entry.c_str();
  std::vector<std::string> options{text_of("--gpu-architecture=sm_", architecture_),
                                   "--disable-warnings"};
  if (source.language == Language::portable) {
    options.emplace_back(no_contraction);
    // This only saves time, on built-in headers that the dialect does not use.
    if (major_ >= 13) options.emplace_back("--minimal");
  } else {
    check(api_.nvrtcAddNameExpression(program, name));
    for (const char* headers : {"include/cuda_fp16.h", "include/cccl/cuda"}) {
      if (const auto found = find_toolkit_file(folder_, headers))
        options.push_back("-I" + found->parent_path().string());
    }
  }
  if (major_ >= 13) options.emplace_back("--no-cache");
  if (details) options.emplace_back("--ptxas-options=-v");
  if (source.nests) options.emplace_back("--relocatable-device-code=true");
  options.insert(options.end(), source.options.begin(), source.options.end());
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);
  const int status =
      api_.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
  if (status != 0)
    check(status, fetch(program, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog));
  if (source.language != Language::portable) check(api_.nvrtcGetLoweredName(program, name, &name));
  const std::string code = fetch(program, api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
  Output output{std::string(name) + '\0' + (source.nests ? link_device_runtime(code) : code)};
  if (!details) return output;
  output.ptx = fetch(program, api_.nvrtcGetPTXSize, api_.nvrtcGetPTX).c_str();
  read_assembler_log(fetch(program, api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog), name,
                     output.resources);
  return output;
}

std::string Nvrtc::link_device_runtime(const std::string& code) const {
  const auto library =
      open_toolkit_library(text_of("libnvJitLink.so.", major_), "nvjitlink", major_);
  const auto runtime = find_toolkit_file(folder_, "lib/libcudadevrt.a");
  if (!library || !runtime) {
    fail(ErrorKind::device,
         "a kernel that launches kernels needs nvJitLink and libcudadevrt.a, of ",
         "CUDA 12 or later; get them with: pip install 'ndgpu[cuda", std::max(major_, 12), "]'");
  }
  const LinkerApi api(*library, major_);
  const std::string target = text_of("-arch=sm_", architecture_);
  const char* option = target.c_str();
  void* linker = nullptr;
  const std::unique_ptr<void*, decltype(api.nvJitLinkDestroy)> owner(&linker, api.nvJitLinkDestroy);
  if (api.nvJitLinkCreate(&linker, 1, &option) != 0 ||
      api.nvJitLinkAddData(linker, machine_code, code.data(), code.size(), "kernel") != 0 ||
      api.nvJitLinkAddFile(linker, archive, runtime->c_str()) != 0 ||
      api.nvJitLinkComplete(linker) != 0) {
    fail(ErrorKind::device, "nvJitLink: cannot link the device runtime\n",
         fetch(linker, api.nvJitLinkGetErrorLogSize, api.nvJitLinkGetErrorLog).c_str());
  }
  return fetch(linker, api.nvJitLinkGetLinkedCubinSize, api.nvJitLinkGetLinkedCubin);
}

}  // namespace ndgpu::cuda
