// Libraries opened at run time, through POSIX's dynamic loader.
#include "driver/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "core/error.hpp"

namespace ndgpu {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, int flags) {
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (handle == nullptr) return {};
  return SharedLibrary(handle, name);
}

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name) { return open(name, 0); }

std::optional<SharedLibrary> SharedLibrary::find_loaded(const std::string& name) {
  return open(name, RTLD_NOLOAD);
}

std::filesystem::path SharedLibrary::own_path() {
  Dl_info info{};
  dladdr(reinterpret_cast<const void*>(&own_path), &info);
  return info.dli_fname;
}

std::filesystem::path SharedLibrary::path() const {
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  std::error_code ignored;
  return std::filesystem::canonical(map->l_name, ignored);
}

void* SharedLibrary::symbol(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::required(const char* name) const {
  void* address = symbol(name);
  if (address == nullptr) fail(ErrorKind::device, name_, " is too old: it has no ", name);
  return address;
}

}  // namespace ndgpu
