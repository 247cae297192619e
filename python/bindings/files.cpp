// Writes the files whose contents `ndgpu._files` formats.
#include "ndgpu/files.hpp"

#include <nanobind/stl/filesystem.h>

#include "convert.hpp"

namespace ndgpu::python {

void bind_files(nb::module_& module) {
  module.def(
      "_write_file",
      [](const std::string& operation, const std::filesystem::path& path,
         const nb::bytes& contents) {
        const std::string_view bytes(contents.c_str(), contents.size());
        const Released released;
        write_file(operation, path, {bytes});
      },
      "operation"_a, "path"_a, "contents"_a,
      nb::sig("def _write_file(operation: str, path: str | os.PathLike[str], contents: bytes) -> "
              "None"));
}

}  // namespace ndgpu::python
