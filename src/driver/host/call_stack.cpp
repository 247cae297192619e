// Finds callers through glibc, and their lines through addr2line.
#include "driver/host/call_stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"

namespace ndgpu {
namespace {

/// Null if no file holds the address.
const link_map* file_of(const void* address) {
  Dl_info unused{};
  void* file = nullptr;
  dladdr1(address, &unused, &file, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(file);
}

/// Empty if it cannot be run.
std::string output_of(std::array<const char*, 6> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int status = posix_spawnp(&child, command[0], &actions, nullptr,
                                  const_cast<char**>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(ends[0], piece.data(), piece.size())) > 0;)
    text.append(piece.data(), count);
  close(ends[0]);
  if (status == 0) waitpid(child, nullptr, 0);
  return text;
}

}  // namespace

Callers find_callers() {
  static const link_map* const own = file_of(reinterpret_cast<void*>(&find_callers));
  std::array<void*, 48> frames{};
  const int count = backtrace(frames.data(), frames.size());
  const auto is_own = [&](void* frame) { return file_of(frame) == own; };
  const auto end = frames.begin() + count;
  // A sanitizer puts frames of its own before the library's.
  const auto first = std::find_if_not(std::find_if(frames.begin(), end, is_own), end, is_own);
  Callers callers{};
  std::copy_n(first, std::min(end - first, std::ssize(callers)), callers.begin());
  return callers;
}

std::string line_of(const Callers& callers) {
  for (void* address : callers) {
    const link_map* file = file_of(address);
    if (file == nullptr) break;
    std::error_code ignored;
    const std::string path =
        std::filesystem::canonical(*file->l_name != 0 ? file->l_name : "/proc/self/exe", ignored);
    // The call is the instruction before.
    const std::string offset =
        text_of("0x", std::hex, reinterpret_cast<std::uintptr_t>(address) - file->l_addr - 1);
    std::istringstream lines(
        output_of({"addr2line", "-i", "-e", path.c_str(), offset.c_str(), nullptr}));
    bool known = false;
    for (std::string line;
         std::getline(lines, line) && !line.starts_with('?') && !line.ends_with('?');) {
      if (!line.contains("include/ndgpu/")) return line.substr(0, line.find(" (discriminator"));
      known = true;
    }
    if (!known) return std::string(path).append("+").append(offset);
  }
  return "an unknown line";
}

}  // namespace ndgpu
