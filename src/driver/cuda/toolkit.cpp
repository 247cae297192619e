// Finds the libraries of NVIDIA's toolkit.
#include "driver/cuda/toolkit.hpp"

#include "core/environment.hpp"
#include "core/error.hpp"

namespace ndgpu::cuda {
namespace {

namespace fs = std::filesystem;

fs::path toolkit_home() { return environment_text("CUDA_HOME").value_or("/usr/local/cuda"); }

std::optional<SharedLibrary> open_in(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  if (!fs::exists(folder / name, ignored)) return {};
  // NVRTC opens this companion by its bare name, which only works once it is loaded.
  for (const auto& file : fs::directory_iterator(folder, ignored)) {
    if (name.starts_with("libnvrtc") &&
        file.path().filename().string().starts_with("libnvrtc-builtins.so.")) {
      SharedLibrary::open(file.path());
    }
  }
  return SharedLibrary::open(folder / name);
}

}  // namespace

std::optional<SharedLibrary> open_toolkit_library(const std::string& file, const std::string& wheel,
                                                  int major) {
  if (auto library = SharedLibrary::find_loaded(file)) return library;
  const fs::path wheels = SharedLibrary::own_path().parent_path().parent_path() / "nvidia";
  if (auto library = open_in(wheels / text_of("cu", major) / "lib", file)) return library;
  if (auto library = open_in(wheels / wheel / "lib", file)) return library;
  if (auto library = SharedLibrary::open(file)) return library;
  if (auto library = open_in(toolkit_home() / "lib64", file)) return library;
  return open_in(toolkit_home() / "lib", file);
}

std::optional<fs::path> find_toolkit_file(const fs::path& libraries, const char* name) {
  const fs::path root = libraries.parent_path();
  for (const fs::path& folder : {root, root.parent_path() / "cuda_runtime", toolkit_home(),
                                 toolkit_home() / "targets" / "x86_64-linux"}) {
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return {};
}

}  // namespace ndgpu::cuda
