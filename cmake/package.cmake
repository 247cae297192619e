# The library as a package: its version, its exports, and the files by which builds find it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(ndgpu PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(ndgpu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

# Writes the CMake package and the pkg-config file into `folder`, and installs them, the library,
# the headers and VkFFT's notice as the component `name`. Further arguments go to each `install`.
function(add_package name folder library_folder header_folder licence_directory)
  set(soname libndgpu.so.${PROJECT_VERSION_MAJOR})
  cmake_path(RELATIVE_PATH header_folder BASE_DIRECTORY ${library_folder} OUTPUT_VARIABLE library_to_headers)
  set(cmake_to_library ../..)
  set(cmake_to_headers ../../${library_to_headers})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ndgpuConfig.cmake.in ${folder}/cmake/ndgpu/ndgpuConfig.cmake @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ndgpu.pc.in ${folder}/pkgconfig/ndgpu.pc @ONLY)
  write_basic_package_version_file(${folder}/cmake/ndgpu/ndgpuConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(DIRECTORY ${folder}/cmake ${folder}/pkgconfig DESTINATION ${library_folder} COMPONENT ${name} ${ARGN})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ndgpu DESTINATION ${header_folder} COMPONENT ${name} ${ARGN})
  install(TARGETS ndgpu LIBRARY DESTINATION ${library_folder} COMPONENT ${name} NAMELINK_SKIP ${ARGN})
  if(TARGET ndgpu_vkfft)
    install(TARGETS ndgpu_vkfft LIBRARY DESTINATION ${library_folder} COMPONENT ${name} ${ARGN})
    install(FILES ${PROJECT_BINARY_DIR}/LICENSE.VkFFT DESTINATION ${licence_directory} COMPONENT ${name} ${ARGN})
  endif()
endfunction()

add_package(system ${PROJECT_BINARY_DIR}/package ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_DOCDIR})
install(TARGETS ndgpu LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT system NAMELINK_ONLY)
