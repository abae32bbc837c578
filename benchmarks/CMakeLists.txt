find_package(benchmark REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

add_executable(ptxact_benchmarks main.cpp mpfr.cpp report.cpp scalar_calls.cpp workload.cpp)
target_link_libraries(ptxact_benchmarks PRIVATE
  ptxact_device ptxact_emulator benchmark::benchmark fmt::fmt-header-only ${MPFR_LIBRARY})
target_include_directories(ptxact_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/golden/include)

# The bare loops are compiled once for each instruction set, as the kernels are.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets NEON)
else()
  set(instruction_sets AVX2 AVX3)
endif()
foreach(set IN LISTS instruction_sets)
  add_library(ptxact_bare_${set} OBJECT bare_loops.cpp)
  target_compile_definitions(ptxact_bare_${set} PRIVATE HWY_BASELINE_TARGETS=HWY_${set} BARE_LOOP=bare_loop_${set})
  target_include_directories(ptxact_bare_${set} PRIVATE ${PROJECT_SOURCE_DIR}/emulator/src)
  target_link_libraries(ptxact_bare_${set} PRIVATE ptxact_model hwy::hwy)
  target_link_libraries(ptxact_benchmarks PRIVATE ptxact_bare_${set})
endforeach()

# FP6 and FP4 came with CUDA 12.8.
if(PTXACT_HAS_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  target_sources(ptxact_benchmarks PRIVATE cuda_host.cpp)
  target_compile_definitions(ptxact_benchmarks PRIVATE PTXACT_HAS_CUDA_HEADERS)
  target_include_directories(ptxact_benchmarks SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()
