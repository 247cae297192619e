// Turns kernel sources into functions, from the disk cache where it can.
#include "device/compiler.hpp"

#include <exception>

#include "core/error.hpp"
#include "driver/host/thread_pool.hpp"
#include "driver/opencl/compiler_variables.hpp"

namespace ndgpu {
namespace {

/// A key says nothing of what a header holds.
bool is_whole(const std::string& key) { return !key.contains("include"); }

}  // namespace

std::vector<std::unique_ptr<GpuFunction>> Compiler::build(std::span<const std::string> sources) {
  std::vector<std::unique_ptr<GpuFunction>> functions(sources.size());
  std::vector<std::exception_ptr> errors(sources.size());
  const auto build_one = [&](int64_t i) {
    try {
      functions[i] = build(Program{sources[i]});
    } catch (...) {
      errors[i] = std::current_exception();
    }
  };
  observe(order_, Activity::Kind::compile, "compile", 0,
          [&] { parallel_for(std::ssize(sources), build_one); });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return functions;
}

std::string Compiler::key_of(const Program& program) const {
  std::string key = text_of(driver_.gpu_info().compiler, ' ', static_cast<int>(program.language),
                            ' ', program.entry);
  for (const std::string& option : program.options) key += '\0' + option;
  return key + '\n' + program.text;
}

std::shared_ptr<GpuFunction> Compiler::get(const Program& program, std::string_view name) {
  const std::string key = key_of(program);
  std::unique_lock lock(mutex_);
  if (const auto* known = programs_.find(key)) return *known;
  lock.unlock();
  std::shared_ptr<GpuFunction> function;
  observe(order_, Activity::Kind::compile, text_of("compile ", name), 0,
          [&] { function = build(program); });
  lock.lock();
  return is_whole(key) ? programs_.get(key, [&] { return function; }) : function;
}

std::unique_ptr<GpuFunction> Compiler::build(const Program& program) {
  std::string key = key_of(program);
  const bool keeps = is_whole(key);
  if (driver_.gpu_info().dialect == Dialect::opencl) key += opencl::list_compiler_variables();
  if (const auto binary = keeps ? disk_.find(key) : std::nullopt) {
    if (auto function = driver_.load(program, *binary)) {
      ++counters_.disk_hits;
      return function;
    }
  }
  GpuDriver::Compiled compiled = driver_.compile(program);
  ++counters_.compiles;
  if (keeps) disk_.store(key, compiled.binary);
  return std::move(compiled.function);
}

}  // namespace ndgpu
