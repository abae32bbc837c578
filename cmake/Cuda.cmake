# Sets PTXACT_HAS_CUDA and the GPU targets to compile for.
set(PTXACT_HAS_CUDA OFF)
if(NOT PTXACT_CUDA)
  return()
endif()

# PTXACT_CUDA_TARGETS stands in for CMAKE_CUDA_ARCHITECTURES, since CMake 3.25 cannot spell sm_100f.
set(PTXACT_CUDA_TARGETS "" CACHE STRING "Targets such as 61;90;100f, or all (default: one for each generation)")
# Someone who names targets wants GPU support, and must not get a build without it.
macro(ptxact_go_without_cuda level why)
  if(NOT PTXACT_CUDA_TARGETS STREQUAL "")
    message(FATAL_ERROR "${why}, so nothing can be built for PTXACT_CUDA_TARGETS. scripts/build-targets fetches a toolkit")
  endif()
  message(${level} "${why}: building without GPU support")
endmacro()

if(DEFINED ENV{CUDACXX} AND NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER $ENV{CUDACXX} CACHE FILEPATH "nvcc")
endif()
find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
if(NOT CMAKE_CUDA_COMPILER)
  ptxact_go_without_cuda(STATUS "No nvcc found")
  return()
endif()

# The "C" asm constraint, which pastes a form's name into the instruction, works in CUDA 12.6 and not in 12.4.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_release "${nvcc_banner}")
if(nvcc_release VERSION_LESS 12.6)
  ptxact_go_without_cuda(WARNING "CUDA ${nvcc_release} is older than 12.6")
  return()
endif()

set(cuda_targets "${PTXACT_CUDA_TARGETS}")
if(cuda_targets STREQUAL "" AND CMAKE_CUDA_ARCHITECTURES MATCHES "^([0-9]|all$)")
  set(cuda_targets "${CMAKE_CUDA_ARCHITECTURES}")
endif()
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_targets COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known_targets "${known_targets}")
include(${CMAKE_CURRENT_LIST_DIR}/CudaTargets.cmake)
ptxact_choose_cuda_targets(cuda_targets "${cuda_targets}" "${known_targets}" ${nvcc_release})

# Machine code for each target, and PTX, which the driver can compile for a later GPU unless it has a suffix.
set(PTXACT_GENCODE "")
list(GET cuda_targets 0 lowest_target)
foreach(target IN LISTS cuda_targets)
  list(APPEND PTXACT_GENCODE -gencode=arch=compute_${target},code=sm_${target})
  if(target MATCHES "[0-9]$" OR target STREQUAL lowest_target)
    list(APPEND PTXACT_GENCODE -gencode=arch=compute_${target},code=compute_${target})
  endif()
endforeach()

# CMake's own trial of nvcc needs this too, so it cannot be a target's option.
set(PTXACT_GLIBC_FOR_NVCC ${CMAKE_CURRENT_LIST_DIR}/glibc-for-nvcc)
if(nvcc_release VERSION_LESS 13)
  set(CMAKE_CUDA_FLAGS "$ENV{CUDAFLAGS}" CACHE STRING "Flags for nvcc")
  string(APPEND CMAKE_CUDA_FLAGS " -isystem \"${PTXACT_GLIBC_FOR_NVCC}\"")
endif()

set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake 3.25 does not know CUDA C++20.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # So that programs start on a machine with no driver.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets;-Xcompiler=-Wall>")
set(PTXACT_HAS_CUDA ON)
message(STATUS "CUDA ${nvcc_release}, targets ${cuda_targets}")

# Compiles a CMake target's .cu files for every chosen GPU target.
function(ptxact_compile_for_gpus target)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${PTXACT_GENCODE}>")
endfunction()
