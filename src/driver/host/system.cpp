// What ndgpu asks of Linux.
#include "driver/host/system.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace ndgpu {

int usable_processors() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return CPU_SETSIZE;  // More than a set holds.
  return CPU_COUNT(&set);
}

int64_t physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

void* allocate_pages(int64_t bytes) {
  constexpr int64_t huge_page = 2 << 20;
  const bool huge = bytes >= 2 * huge_page;
  const int64_t alignment = huge ? huge_page : 64;
  void* memory = std::aligned_alloc(alignment, round_up(bytes, alignment));
  if (huge && memory != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void call_around_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::string read_own_file(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  std::string bytes;
  struct stat facts{};
  if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_uid == geteuid() &&
      (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    bytes.resize(facts.st_size);
    if (read(file, bytes.data(), bytes.size()) != facts.st_size) bytes.clear();
  }
  close(file);
  return bytes;
}

}  // namespace ndgpu
