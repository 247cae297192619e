# Writes OUTPUT, which defines `ndgpu::gpu::embedded_source` over the text of FILES.
set(code "#include \"gpu/embedded.hpp\"\n\n")
string(APPEND code "std::string_view ndgpu::gpu::embedded_source(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND code "  if (name == \"${name}\") return R\"embedded(${text})embedded\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return {};\n}\n")
