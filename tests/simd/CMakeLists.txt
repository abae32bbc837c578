ptxact_add_suite(simd SOURCES kernels_test.cpp sweep_test.cpp warp_kernels_test.cpp LIBRARIES ptxact_simd_cases)
add_test(NAME Kernels.AreNoWiderThanPtxactSimdSays COMMAND simd_tests --gtest_filter=Kernels.AreTheWidest*)
set_tests_properties(Kernels.AreNoWiderThanPtxactSimdSays PROPERTIES LABELS simd ENVIRONMENT PTXACT_SIMD=avx2)

# Optimised, unlike the tests themselves, since it makes millions of operands.
add_library(ptxact_simd_cases STATIC cases.cpp)
target_link_libraries(ptxact_simd_cases PUBLIC ptxact_emulator)
