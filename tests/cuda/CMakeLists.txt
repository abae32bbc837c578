if(NOT TARGET ptxact_cuda)
  return()
endif()

# Unoptimised, since that builds and runs in the least time. The cuda-on-cpu stage of CI optimises it.
add_executable(cuda_proof proof/proof.cu)
set_source_files_properties(proof/proof.cu PROPERTIES LANGUAGE CXX)
target_compile_options(cuda_proof PRIVATE -O0)
target_link_libraries(cuda_proof PRIVATE ptxact::cuda)

add_executable(cuda_runtime_calls proof/runtime.cu)
set_source_files_properties(proof/runtime.cu PROPERTIES LANGUAGE CXX)
target_compile_options(cuda_runtime_calls PRIVATE -O0)
target_link_libraries(cuda_runtime_calls PRIVATE ptxact::cuda)

ptxact_add_suite(cuda SOURCES launch_test.cpp sources_test.cpp examples_test.cpp LIBRARIES ptxact::cuda)
target_include_directories(cuda_tests PRIVATE ${PROJECT_SOURCE_DIR}/examples/cuda)

function(add_cuda_test name)
  add_test(NAME ${name} COMMAND ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(${name} PROPERTIES LABELS cuda)
endfunction()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_cuda_test(Recorded.EveryIntrinsic ${here}/compare $<TARGET_FILE:cuda_proof> proof)
add_cuda_test(Recorded.RuntimeCalls ${here}/compare $<TARGET_FILE:cuda_runtime_calls> runtime)
add_cuda_test(Recorded.Int4Matvec ${here}/compare $<TARGET_FILE:int4_matvec> int4_matvec)
add_cuda_test(Recorded.Gemm ${here}/compare $<TARGET_FILE:gemm> gemm)

set(compiler ${CMAKE_CXX_COMPILER} "-I$<JOIN:$<TARGET_PROPERTY:cuda_proof,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
find_package(Python3 REQUIRED)
add_cuda_test(Recorded.LeavesOutNoIntrinsic
  ${Python3_EXECUTABLE} ${here}/unproved_intrinsics.py ${here}/recorded/proof.txt ${compiler})
add_cuda_test(Header.RefusesWhatItCannotMakeExact ${compiler} -std=c++20 -fsyntax-only ${here}/refused.cpp)
set_tests_properties(Header.RefusesWhatItCannotMakeExact PROPERTIES
  PASS_REGULAR_EXPRESSION "__activemask[^\n]* unavailable: ptxact cannot give the GPU's bits")
