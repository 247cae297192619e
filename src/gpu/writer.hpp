// Writes the code of a kernel's values. A value is written when something first needs it, into the
// block of the innermost counted loop that it varies with. A block joins its parent's text only
// once it is complete, so whatever a loop does not change lands in front of the loop.
#pragma once

#include <unordered_map>

#include "gpu/generator.hpp"
#include "gpu/indexing.hpp"
#include "gpu/prelude.hpp"

namespace ndgpu::gpu {

class Writer {
 public:
  Writer(const KernelIr& kernel, const Schedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        at_(kernel, schedule),
        blocks_(kernel.scopes.size()) {}

  /// The buffers' declarations, each with a comma after it.
  std::string parameters() const;

 protected:
  /// The value's expression at the current point, once its code is written.
  std::string value(int number);
  /// The name of the function that a fold or a snippet calls.
  static std::string function_of(const Value& fold);
  void write_loads(int scope);
  /// Writes a pass or a serial scope, with all of its reductions at all of their points.
  void write_scope(int scope);
  /// The stores of a scope, to go after all of its loads.
  std::string stores_of(int scope);

  const KernelIr& kernel_;
  const Schedule& schedule_;
  Indexing at_;
  /// The body of each scope.
  std::vector<std::string> blocks_;

 private:
  std::string& block_of(Mask loops);
  std::string expression(const Value& it);
  /// The loop along which each two copies of a position are an even number and the next, if any.
  int pairing_loop(int position) const;
  std::string index(int operand);
  DType buffer_dtype(int buffer) const;
  std::string element(int operand, const std::string& displacement = "");
  std::string scatter(const Store& store);
  std::string_view raw_type(int operand) const;
  std::string declare_pack(int operand, const std::string& name) const;
  std::string load(int operand);
  DType position_dtype(const Value& fold) const;
  std::string accumulate(int fold, const std::string& candidate, const std::string& position);
  std::string open_serial(int scope);
  std::string open_pass(int scope);

  /// The variable that holds each expression written so far, and each value at each point.
  std::unordered_map<std::string, std::string> variables_;
  Mask written_scopes_ = 0;
};

/// The type that moves this many bytes in one access.
inline std::string_view raw_type_of(int bytes) {
  return bytes == 16 ? "uint4" : bytes == 8 ? "uint2" : bytes == 4 ? "u32" : "u16";
}

/// `code`, after the prelude and the struct of its arguments.
Source complete_source(const KernelIr& kernel, const Schedule& schedule,
                       const std::set<Field>& fields, const GpuInfo& gpu, const std::string& code);

}  // namespace ndgpu::gpu
