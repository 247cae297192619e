find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
set(NDGPU_CUDA_TOOLKIT /usr/local/cuda CACHE PATH "A folder with NVRTC and the CUDA headers")
# Python packages that hold DLPack's header, and older versions of NVRTC.
set(NDGPU_TEST_PACKAGES ${PROJECT_BINARY_DIR}/test-packages)
add_compile_options(-O0)

# The public interfaces are tested through the shared library, as users have them.
add_executable(public_tests cpp_interface_test.cpp c_interface_test.cpp eigen_test.cpp kernels_test.cpp inspection_test.cpp
               communicator_test.cpp language_model_test.cpp cpp_indexing_test.cpp cpp_arguments_test.cpp
               capture_test.cpp)
target_link_libraries(public_tests PRIVATE ndgpu::ndgpu Eigen3::Eigen GTest::gtest_main)

set_source_files_properties(inspection_test.cpp PROPERTIES COMPILE_OPTIONS -g1)

add_executable(internal_tests caches_test.cpp cpu_loops_test.cpp cuda_source_test.cpp declarations_test.cpp layout_test.cpp
               graphics_cards_test.cpp occupancy_test.cpp user_source_test.cpp)
target_link_libraries(internal_tests PRIVATE ndgpu_objects GTest::gtest_main)
target_include_directories(internal_tests SYSTEM PRIVATE ${NDGPU_CUDA_TOOLKIT}/include ${NDGPU_TEST_PACKAGES}/tvm_ffi/include
                           ${NDGPU_TEST_PACKAGES}/nvidia/nccl/include)

target_compile_definitions(internal_tests PRIVATE OLD_NVRTC="${NDGPU_TEST_PACKAGES}/nvidia/cuda_nvrtc")

# It links only with Clang; see scripts/soak.sh.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz_parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE ndgpu::ndgpu -fsanitize=fuzzer)

add_library(odd_device MODULE ../odd_device.c)

add_executable(example_c ${PROJECT_SOURCE_DIR}/examples/distance.c)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_executable(example_cpp ${PROJECT_SOURCE_DIR}/examples/distance.cpp)

foreach(name public_tests internal_tests example_c example_cpp)
  add_test(NAME ${name} COMMAND ${name})
  set_property(TEST ${name} PROPERTY ENVIRONMENT CUDA_HOME=${NDGPU_CUDA_TOOLKIT} GTEST_BRIEF=1
               NDGPU_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels)
endforeach()
foreach(name example_c example_cpp)
  target_link_libraries(${name} PRIVATE ndgpu::ndgpu)
  set_property(TEST ${name} PROPERTY PASS_REGULAR_EXPRESSION "\\[ 5\\. 13\\.\\]")
endforeach()
