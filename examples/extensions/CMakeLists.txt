# Two extension modules that share the library in the installed Python package:
#   cmake -B build -Dndgpu_DIR="$(ndgpu config --cmake-dir)" -Dnanobind_DIR="$(python -m nanobind --cmake_dir)"
cmake_minimum_required(VERSION 4.4)
project(extensions LANGUAGES C CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(ndgpu CONFIG REQUIRED)

Python_add_library(in_c MODULE WITH_SOABI in_c.c)
target_compile_features(in_c PRIVATE c_std_23)
target_link_libraries(in_c PRIVATE ndgpu::ndgpu)

nanobind_add_module(in_cpp in_cpp.cpp)
target_link_libraries(in_cpp PRIVATE ndgpu::ndgpu)
