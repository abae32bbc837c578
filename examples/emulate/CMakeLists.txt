cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES native)
project(sums LANGUAGES CXX CUDA)

add_executable(sums sums.cu add.cu)
set_target_properties(sums PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

enable_testing()
add_test(NAME sums COMMAND sums)
