// Replacing a file so that readers see the old contents or the new, never a part.
#include "core/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <format>
#include <map>
#include <optional>
#include <random>
#include <system_error>

#include "core/error.hpp"

namespace ndgpu {
namespace {

namespace fs = std::filesystem;
using Parts = std::initializer_list<std::string_view>;
using FileStatus = struct stat;

[[noreturn]] void throw_system_error(int code = errno) {
  throw std::system_error(code, std::generic_category());
}

/// A file descriptor that is open for writing.
class OutputFile {
 public:
  OutputFile(const fs::path& path, int flags, mode_t mode = 0666)
      : descriptor_(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode)) {
    if (descriptor_ < 0) throw_system_error();
  }
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  FileStatus get_status() const {
    FileStatus status{};
    if (fstat(descriptor_, &status) != 0) throw_system_error();
    return status;
  }

  /// The extended attributes, which include access control lists.
  std::map<std::string, std::string> get_attributes() const {
    constexpr size_t max_bytes = 1 << 16;  // XATTR_LIST_MAX and XATTR_SIZE_MAX
    std::string names(max_bytes, '\0');
    names.resize(std::max<ssize_t>(flistxattr(descriptor_, names.data(), max_bytes), 0));
    std::map<std::string, std::string> attributes;
    for (size_t start = 0; start < names.size(); start = names.find('\0', start) + 1) {
      std::string& value = attributes[&names[start]] = std::string(max_bytes, '\0');
      value.resize(
          std::max<ssize_t>(fgetxattr(descriptor_, &names[start], value.data(), max_bytes), 0));
    }
    return attributes;
  }

  void write_and_close(Parts parts) {
    for (std::string_view part : parts) {
      while (!part.empty()) {
        const ssize_t written = write(descriptor_, part.data(), part.size());
        if (written < 0 && errno != EINTR) throw_system_error();
        part.remove_prefix(std::max<ssize_t>(written, 0));
      }
    }
    if (close(std::exchange(descriptor_, -1)) != 0) throw_system_error();
  }

 private:
  int descriptor_;
};

/// A new file beside `target`. It is removed unless it is committed.
class TemporaryFile {
 public:
  TemporaryFile(fs::path target, mode_t mode)
      : target_(std::move(target)),
        path_(target_.parent_path() / make_name()),
        file_(path_, O_CREAT | O_EXCL, mode) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  /// Returns whether the owner, group, mode and extended attributes now equal those of `model`.
  bool copy_metadata(const OutputFile& model) const {
    const FileStatus status = model.get_status();
    return fchown(file_.descriptor(), status.st_uid, status.st_gid) == 0 &&
           fchmod(file_.descriptor(), status.st_mode & ALLPERMS) == 0 &&
           file_.get_attributes() == model.get_attributes();
  }

  void commit(Parts parts) {
    file_.write_and_close(parts);
    fs::rename(path_, target_);
    path_.clear();
  }

 private:
  static std::string make_name() {
    std::random_device random;
    return std::format(".ndgpu-{}-{}", random(), random());
  }

  fs::path target_;
  fs::path path_;
  OutputFile file_;
};

/// The directory entry that `path` leads to, which need not exist. Nothing if a link on the way
/// stands for an open file descriptor, as /dev/stdout does.
std::optional<fs::path> resolve_links(fs::path path) {
  constexpr int max_link_count = 40;
  for (int link_count = 0; fs::is_symlink(path); ++link_count) {
    if (link_count == max_link_count) throw_system_error(ELOOP);
    const fs::path directory = fs::canonical(fs::absolute(path).parent_path());
    if (directory.native().starts_with("/proc/")) return {};
    path = directory / fs::read_symlink(path);
  }
  return path;
}

/// Returns false, having changed nothing, if a new file could not take the place of `old_file`.
bool try_replace(const OutputFile& old_file, const fs::path& target, Parts parts) {
  try {
    TemporaryFile temporary(target, S_IRUSR | S_IWUSR);
    if (!temporary.copy_metadata(old_file)) return false;
    temporary.commit(parts);
    return true;
  } catch (const std::system_error& error) {
    // The directory is not writable, or the file is a mount point.
    const int code = error.code().value();
    if (code == EACCES || code == EPERM || code == EROFS || code == EBUSY) return false;
    throw;
  }
}

/// Reserves the blocks first, so that a full disk leaves the old contents.
void resize_file(const OutputFile& file, off_t old_size, Parts parts) {
  off_t new_size = 0;
  for (const std::string_view part : parts) new_size += std::ssize(part);
  const int code =
      new_size > old_size ? posix_fallocate(file.descriptor(), old_size, new_size - old_size) : 0;
  if (ftruncate(file.descriptor(), code == 0 ? new_size : old_size) != 0) throw_system_error();
  if (code != 0) throw_system_error(code);
}

void write_contents(const fs::path& path, Parts parts) {
  const std::optional<fs::path> target = resolve_links(path);
  if (target && !fs::exists(*target)) return TemporaryFile(*target, 0666).commit(parts);
  // Opening it also checks its permissions, which a rename would ignore.
  OutputFile file(path, 0);
  if (const FileStatus status = file.get_status(); S_ISREG(status.st_mode)) {
    if (target && status.st_nlink == 1 && try_replace(file, *target, parts)) return;
    resize_file(file, status.st_size, parts);
  }
  file.write_and_close(parts);
}

}  // namespace

void replace_file(const fs::path& path, Parts parts, fs::perms permissions) {
  TemporaryFile(path, static_cast<mode_t>(permissions)).commit(parts);
}

void check_path(std::string_view operation, const std::string& path) {
  if (path.contains('\0')) fail(ErrorKind::value, operation, ": the path has a null character");
}

void write_file(std::string_view operation, const std::string& path, Parts parts) {
  check_path(operation, path);
  try {
    write_contents(path, parts);
  } catch (const std::system_error& error) {
    throw FileError(text_of(operation, ": cannot write '", path, "': ", error.code().message()),
                    error.code());
  }
}

}  // namespace ndgpu
