add_library(recorded_cases OBJECT cases.cpp copy_cases.cpp matrix_cases.cpp rewrite_cases.cpp)
target_link_libraries(recorded_cases PUBLIC fmt::fmt)
target_compile_options(recorded_cases PRIVATE -O0)
target_link_libraries(executor_tests PRIVATE recorded_cases)

# Run on an sm_90 GPU, it prints results.txt.
if(PTXACT_HAS_CUDA)
  find_package(CUDAToolkit)
endif()
if(TARGET CUDA::cuda_driver)
  add_executable(record_kernels EXCLUDE_FROM_ALL record_kernels.cpp)
  target_link_libraries(record_kernels PRIVATE recorded_cases CUDA::cuda_driver)
endif()
