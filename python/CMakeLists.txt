find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ndgpu ${sources})
target_link_libraries(_core PRIVATE ndgpu)
target_compile_definitions(_core PRIVATE NDGPU_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE -fno-plt)

# The package is put together in the build folder, where it can be imported as it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ndgpu)
set_target_properties(_core ndgpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
file(MAKE_DIRECTORY ${package}/lib)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ndgpu ndgpu/*.py ndgpu/py.typed)
foreach(name IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ndgpu/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(GLOB modules ndgpu/*.py)
nanobind_add_stub(_core_stub MODULE ndgpu._core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR} PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
                  INCLUDE_PRIVATE DEPENDS _core ${modules})

set(for_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
add_package(wheel ${package} ndgpu ndgpu/include ndgpu/licenses EXCLUDE_FROM_ALL)
if(TARGET ndgpu_vkfft)
  set_target_properties(ndgpu_vkfft PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
endif()

# SciPy's build of OpenBLAS is bundled, with its licence. Without it, the system's is used.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as it; print(it.__path__[0])"
                OUTPUT_VARIABLE openblas OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(openblas)
  file(CREATE_LINK ${openblas}/lib ${package}/openblas SYMBOLIC)
  file(GLOB libraries ${openblas}/lib/*.so*)
  file(GLOB_RECURSE licences ${openblas}-*.dist-info/LICENSE*)
  install(FILES ${libraries} ${licences} DESTINATION ndgpu/openblas ${for_wheel})
endif()

# _core holds nanobind and its hash map.
file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION ndgpu/licenses RENAME LICENSE.nanobind ${for_wheel})
write_licence_notice(${NB_DIR}/ext/robin_map/include/tsl/robin_map.h ${PROJECT_BINARY_DIR}/LICENSE.robin_map)
install(FILES ${PROJECT_BINARY_DIR}/LICENSE.robin_map DESTINATION ndgpu/licenses ${for_wheel})

install(TARGETS _core LIBRARY DESTINATION ndgpu ${for_wheel})
install(FILES ndgpu_dask_plugin.py DESTINATION . ${for_wheel})
install(FILES ${package}/_core.pyi DESTINATION ndgpu ${for_wheel})

# Never built: it tells editors and clang-tidy how the example extensions compile.
add_library(example_extensions OBJECT EXCLUDE_FROM_ALL ../examples/extensions/in_c.c ../examples/extensions/in_cpp.cpp)
target_link_libraries(example_extensions PRIVATE ndgpu nanobind-static)

nanobind_add_module(sweep_native NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ndgpu ../bench/sweep_native.cpp)
set_target_properties(sweep_native PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(sweep_native PRIVATE ndgpu)
