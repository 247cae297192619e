find_package(Threads REQUIRED)

# What every file of the library is compiled with. The tests use it to reach inside.
add_library(ndgpu_internals INTERFACE)
target_include_directories(ndgpu_internals INTERFACE . ../include)
# A fused multiply-add would make a result depend on how it was fused.
target_compile_options(ndgpu_internals INTERFACE -ffp-contract=off -fno-math-errno -fno-plt
                                                 -fno-semantic-interposition)
target_link_libraries(ndgpu_internals INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB embedded CONFIGURE_DEPENDS ir/formulas/*.h gpu/skeletons/*)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -DOUTPUT=embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cpu/(loops|moves|sort_loops|vector_math)\\.cpp$")
add_library(ndgpu_objects STATIC ${sources} embedded.cpp)
target_link_libraries(ndgpu_objects PUBLIC ndgpu_internals)

# Builds the CPU's loops for one instruction set.
function(add_loops name)
  add_library(ndgpu_${name} OBJECT cpu/loops.cpp cpu/moves.cpp cpu/sort_loops.cpp)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    target_sources(ndgpu_${name} PRIVATE cpu/vector_math.cpp)
  endif()
  target_compile_definitions(ndgpu_${name} PRIVATE NDGPU_INSTRUCTION_SET=${name})
  target_compile_options(ndgpu_${name} PRIVATE -O2 -ftree-vectorize -fopenmp-simd -fno-trapping-math
    $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed> ${ARGN})
  target_link_libraries(ndgpu_${name} PRIVATE ndgpu_internals)
  target_sources(ndgpu_objects PRIVATE $<TARGET_OBJECTS:ndgpu_${name}>)
endfunction()
add_loops(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_loops(avx2 -mavx2 -mfma)
  add_loops(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)
endif()

add_library(ndgpu SHARED $<TARGET_OBJECTS:ndgpu_objects>)
add_library(ndgpu::ndgpu ALIAS ndgpu)
target_link_libraries(ndgpu PRIVATE ndgpu_objects)
target_link_options(ndgpu PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
target_include_directories(ndgpu PUBLIC ../include)
target_compile_features(ndgpu PUBLIC cxx_std_20)

# Without these two, Fourier transforms on OpenCL raise an error that says how to get them.
find_path(NDGPU_VKFFT_FOLDER vkFFT.h PATH_SUFFIXES vkFFT VkFFT)
find_package(OpenCL QUIET)
if(NDGPU_VKFFT_FOLDER AND OpenCL_FOUND)
  add_library(ndgpu_vkfft MODULE library/vkfft_module.c)
  target_include_directories(ndgpu_vkfft PRIVATE .)
  target_include_directories(ndgpu_vkfft SYSTEM PRIVATE ${NDGPU_VKFFT_FOLDER})
  # It only prints kernels, and takes minutes to optimise.
  target_compile_options(ndgpu_vkfft PRIVATE -O0)
  target_link_libraries(ndgpu_vkfft PRIVATE OpenCL::OpenCL m)
  add_dependencies(ndgpu ndgpu_vkfft)
  write_licence_notice(${NDGPU_VKFFT_FOLDER}/vkFFT.h ${PROJECT_BINARY_DIR}/LICENSE.VkFFT)
endif()
