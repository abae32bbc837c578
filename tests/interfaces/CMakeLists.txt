ptxact_add_suite(interfaces
  SOURCES host_ptx_test.cpp packed_test.cpp routines_test.cpp scale_factor_checks.cpp
  LIBRARIES ptxact_properties ptxact_gpu)

if(PTXACT_HAS_CUDA)
  ptxact_add_suite(cuda_types SOURCES cuda_types_test.cu LIBRARIES ptxact_device)
  target_compile_options(cuda_types_tests PRIVATE -arch=sm_75 -Xcompiler=-O0)
  # A minute for each target, so it is built on request: scripts/build twin_tests && build/bin/twin_tests
  add_executable(twin_tests EXCLUDE_FROM_ALL twins.cu)
  target_link_libraries(twin_tests PRIVATE ptxact_golden ptxact_gpu GTest::gtest_main)
  target_compile_options(twin_tests PRIVATE -Xcompiler=-O0)
  ptxact_compile_for_gpus(twin_tests)
  set(nvcc ${CMAKE_CUDA_COMPILER})
else()
  add_test(NAME CudaTypes COMMAND sh -c "echo this needs nvcc; exit 77")
  set_tests_properties(CudaTypes PROPERTIES SKIP_RETURN_CODE 77 LABELS cuda_types)
  set(nvcc nvcc-NOTFOUND)
endif()
find_program(PTXACT_CLANG clang++)

# add_compile_test(NAME MESSAGE COMPILER ARGUMENT...): an empty message means that it must compile.
function(add_compile_test name message)
  add_test(NAME Compile.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect-compiler "${message}" ${ARGN} -std=c++20
      -I${PROJECT_SOURCE_DIR}/emulator/include -I${PROJECT_SOURCE_DIR}/device/include)
  set_tests_properties(Compile.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS interfaces)
endfunction()

add_compile_test(TraitsUnderClang "" ${PTXACT_CLANG} -fsyntax-only scale_factor_checks.cpp)
add_compile_test(TraitsUnderNvcc "" ${nvcc} -x cu -c -o ${CMAKE_CURRENT_BINARY_DIR}/traits.o scale_factor_checks.cpp)

# Each case of these files is `#ifdef NAME  // the error's text`.
foreach(source must_not_compile.cpp must_not_compile.cu)
  set(compiler ${CMAKE_CXX_COMPILER} -fsyntax-only)
  if(source MATCHES cu$)
    set(compiler ${nvcc} -cubin -arch=sm_75 -Wno-deprecated-gpu-targets -o ${CMAKE_CURRENT_BINARY_DIR}/refused.cubin)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} cases REGEX "^#ifdef ")
  foreach(case IN LISTS cases)
    string(REGEX MATCH "^#ifdef ([A-Z0-9_]+) +// (.*)" matched "${case}")
    add_compile_test(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" ${compiler} -D${CMAKE_MATCH_1} ${source})
  endforeach()
endforeach()
