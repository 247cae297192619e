// Libraries opened at run time, so that one build serves machines with and without them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace ndgpu {

/// Never closed: drivers run threads and exit handlers of their own.
class SharedLibrary {
 public:
  /// Nothing if it cannot be opened.
  static std::optional<SharedLibrary> open(const std::string& name);
  /// Nothing unless the process has it open already.
  static std::optional<SharedLibrary> find_loaded(const std::string& name);
  /// The file that holds ndgpu itself.
  static std::filesystem::path own_path();

  /// Null if the library has no such symbol.
  void* symbol(const char* name) const;
  /// Sets `function`, or throws an error that names the library.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(required(name));
  }
  const std::string& name() const { return name_; }
  /// The file that the loader found, with links followed.
  std::filesystem::path path() const;

 private:
  SharedLibrary(void* handle, std::string name) : handle_(handle), name_(std::move(name)) {}
  static std::optional<SharedLibrary> open(const std::string& name, int flags);
  void* required(const char* name) const;

  void* handle_;
  std::string name_;
};

/// Expands rows of X(result, name, parameters) into members, and into the statements that set them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDGPU_DECLARE_FUNCTION(result, name, parameters) result(*name) parameters = nullptr;
#define NDGPU_BIND_FUNCTION(result, name, parameters) library.bind(name, #name);
/// Declares a struct that binds these functions.
#define NDGPU_DECLARE_API(Name, FUNCTIONS)                                          \
  struct Name {                                                                     \
    explicit Name(const SharedLibrary& library) { FUNCTIONS(NDGPU_BIND_FUNCTION); } \
    FUNCTIONS(NDGPU_DECLARE_FUNCTION)                                               \
  };
/// Expands rows of X(name, the maker's name, value).
#define NDGPU_DECLARE_CONSTANT(name, maker_name, value) inline constexpr int name = value;
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ndgpu
