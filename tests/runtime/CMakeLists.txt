find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

ptxact_add_suite(runtime SOURCES container_test.cpp LIBRARIES ptxact_container ptxact_compression)

add_executable(runtime_threads_stress threads_stress.cpp)
target_link_libraries(runtime_threads_stress PRIVATE ptxact_abi ptxact_driver)
add_test(NAME Emulate.ThreadsAtOnce COMMAND runtime_threads_stress)
set_tests_properties(Emulate.ThreadsAtOnce PROPERTIES LABELS runtime)

# A sanitized stand-in needs its sanitizer loaded first.
set(preload "")
if(PTXACT_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE preload
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(APPEND preload :libstdc++.so.6)
endif()

# The rest of this folder's tests are slow to compile or need more packages, and run in the `emulate` stage.
foreach(case test_emulate.Command test_emulate.Driver test_emulate.Summary
    test_soak.Soak test_profile.Nsight test_profile.Counts test_profile.Files
    test_blackwell.TensorMemory test_streams.Streams test_emulate.OutsideLaunches test_terminal.Terminal test_programs.Runtime
    test_assembler.Asking test_programs.Messages test_programs.ClosedLibraries test_declarations.Declarations
    test_stand_ins.Card test_stand_ins.Python test_stand_ins.Loader test_stand_ins.ThreadStorage test_stand_ins.Cublas)
  string(REGEX REPLACE ".*\\." "Emulate." name ${case})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${case} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS runtime SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ENVIRONMENT
    "PTXACT_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli;PTXACT_PRELOAD=${preload}")
endforeach()
