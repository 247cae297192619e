cmake_minimum_required(VERSION 4.4)
project(ndgpu VERSION 0.1.0 LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "ndgpu needs GCC 13 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}; set CC and CXX")
endif()

option(NDGPU_PYTHON "Build the Python package" OFF)
option(NDGPU_TESTS "Build the tests, which need GoogleTest, Eigen and the CUDA and OpenCL headers" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/licence_notice.cmake)
add_subdirectory(src)
include(cmake/package.cmake)
if(NDGPU_PYTHON)
  add_subdirectory(python)
endif()
if(NDGPU_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()

add_executable(time_native EXCLUDE_FROM_ALL bench/time_native.cpp)
target_link_libraries(time_native PRIVATE ndgpu::ndgpu)

add_executable(language_model EXCLUDE_FROM_ALL examples/language_model/train.cpp)
target_link_libraries(language_model PRIVATE ndgpu::ndgpu)

find_package(Eigen3 QUIET NO_MODULE)
find_package(OpenMP QUIET COMPONENTS CXX)
if(Eigen3_FOUND AND OpenMP_FOUND)
  add_executable(time_language_model EXCLUDE_FROM_ALL bench/time_language_model.cpp)
  target_link_libraries(time_language_model PRIVATE ndgpu::ndgpu Eigen3::Eigen OpenMP::OpenMP_CXX)
  add_executable(time_eigen EXCLUDE_FROM_ALL bench/time_eigen.cpp)
  target_link_libraries(time_eigen PRIVATE ndgpu::ndgpu Eigen3::Eigen)
  foreach(name time_language_model time_eigen)
    target_compile_options(${name} PRIVATE -O3 -march=native -ffp-contract=fast -w)
  endforeach()
  set(NDGPU_BENCH_CARD native CACHE STRING "The card that nvcc builds Eigen's kernels for, such as sm_90")
  add_custom_target(time_eigen_cuda
    COMMAND nvcc -x cu -std=c++20 -O3 -DNDEBUG -w -arch=${NDGPU_BENCH_CARD} --expt-relaxed-constexpr
            -I${EIGEN3_INCLUDE_DIR} -I${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/bench/time_eigen.cpp
            -L$<TARGET_FILE_DIR:ndgpu> -lndgpu -Xlinker -rpath=$<TARGET_FILE_DIR:ndgpu> -o time_eigen_cuda.out
    DEPENDS ndgpu VERBATIM)
endif()
