find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# ptxact_add_debugger_tests(NAME CASE...) adds a CTest case. The rest need more packages, and run in the `debugger` stage.
function(ptxact_add_debugger_tests name)
  add_test(NAME Debugger.${name} COMMAND Python3::Interpreter -B -m unittest ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Debugger.${name} PROPERTIES LABELS debugger SKIP_REGULAR_EXPRESSION "OK \\(skipped="
    ENVIRONMENT "PTXACT_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endfunction()

ptxact_add_debugger_tests(Usage test_commands.Usage test_adapter.Protocol)
# A sanitized stand-in cannot be loaded by a program that nvcc has built.
if(NOT PTXACT_SANITIZE)
  ptxact_add_debugger_tests(Kernels test_kernels test_adapter.Kernels)
endif()
