# The examples, for the CPU. To run one on a GPU, give nvcc the same file.
foreach(example int4_matvec gemm tensor_gemm)
  add_executable(${example} ${example}.cu)
  set_source_files_properties(${example}.cu PROPERTIES LANGUAGE CXX)
  target_link_libraries(${example} PRIVATE ptxact::cuda)
endforeach()

if(PTXACT_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(cuda_examples_benchmark benchmark.cpp)
  target_link_libraries(cuda_examples_benchmark PRIVATE ptxact::cuda benchmark::benchmark)
endif()
