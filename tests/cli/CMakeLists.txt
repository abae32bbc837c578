find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(old_driver SHARED old_driver.c)
set_target_properties(old_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old_driver)

# ptxact_add_cli_tests(MODULE CLASS...) adds a CTest case for each unittest class.
function(ptxact_add_cli_tests module)
  foreach(class IN LISTS ARGN)
    add_test(NAME Cli.${class} COMMAND Python3::Interpreter -B -m unittest ${module}.${class}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(Cli.${class} PROPERTIES LABELS cli SKIP_REGULAR_EXPRESSION "OK \\(skipped="
      ENVIRONMENT "PTXACT_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
  endforeach()
endfunction()

ptxact_add_cli_tests(test_commands Eval List Verify Sweep OldDriver)
ptxact_add_cli_tests(test_runner Shards Stopping Reports)
ptxact_add_cli_tests(test_claims Counts StaleReports Journals Arrays)
ptxact_add_cli_tests(test_outputs Outputs)
ptxact_add_cli_tests(test_scripts Scripts)
ptxact_add_cli_tests(test_outside OutsideRecordings)
ptxact_add_cli_tests(test_layers Layers)
ptxact_add_cli_tests(test_released ReleasedFiles)
if(NOT PTXACT_SANITIZE)
  ptxact_add_cli_tests(test_docs Commands CudaCommands Code Pages)
endif()
