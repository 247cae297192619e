// The checker of the process.
#include "runtime/checker.hpp"

namespace ndgpu {
namespace {

std::atomic<std::shared_ptr<Checker>>& current() {
  static auto* const it = new std::atomic<std::shared_ptr<Checker>>;
  return *it;
}

}  // namespace

void set_checker(std::shared_ptr<Checker> checker) { current() = std::move(checker); }
std::shared_ptr<Checker> find_checker() { return current(); }

}  // namespace ndgpu
