# The header-only scalar model and catalogue.
add_library(ptxact_model INTERFACE)
target_include_directories(ptxact_model INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(ptxact_model INTERFACE cxx_std_20)

if(NOT PTXACT_BUILD_LIBRARY)
  return()
endif()
find_package(hwy 1.0.3 REQUIRED)

# The kernels set the rounding mode themselves and count on each operation rounding as written.
set(kernel_sources src/simd/avx2.cpp src/simd/avx512.cpp src/simd/neon.cpp
  src/warps/avx2.cpp src/warps/avx512.cpp src/warps/neon.cpp
  src/tensor/avx2.cpp src/tensor/avx512.cpp src/tensor/neon.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS
  "-fno-fast-math;-frounding-math;-fno-trapping-math;-ffp-contract=off;-ftree-vectorize")
if(PTXACT_SANITIZE)
  # These have a thousand small loops of intrinsics, which take five times as long to compile with those checks.
  set_property(SOURCE src/warps/avx2.cpp src/warps/avx512.cpp src/warps/neon.cpp APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
endif()

# Compiled once, for both the shared library and the self-contained programs.
add_library(ptxact_emulator STATIC
  src/array.cpp
  src/c_excuse.cpp
  src/c_interface.cpp
  src/catalogue_check.cpp
  src/chip.cpp
  src/error_bounds.cpp
  src/left_out.cpp
  src/isa.cpp
  src/lookup.cpp
  src/misspelling.cpp
  src/model.cpp
  src/simd/scalar.cpp
  src/sweep.cpp
  src/tensor/c_interface.cpp
  src/tensor/dot.cpp
  src/tensor/lookup.cpp
  src/tensor/matmul.cpp
  src/tensor/tile.cpp
  src/value.cpp
  src/warps/lookup.cpp
  ${kernel_sources})
target_link_libraries(ptxact_emulator PUBLIC ptxact_model PRIVATE hwy::hwy)
target_compile_definitions(ptxact_emulator PUBLIC PTXACT_LINKS_MODEL)
set_source_files_properties(src/c_interface.cpp PROPERTIES COMPILE_DEFINITIONS PTXACT_VERSION="${PROJECT_VERSION}")

add_library(ptxact_shared SHARED $<TARGET_OBJECTS:ptxact_emulator>)
target_link_libraries(ptxact_shared PUBLIC ptxact_model PRIVATE hwy::hwy)
set_target_properties(ptxact_shared PROPERTIES
  OUTPUT_NAME ptxact VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
