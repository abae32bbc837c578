find_package(fmt REQUIRED)

# These skip unless they are given a toolkit and code to read, as .ci/stages/targets does.
ptxact_add_suite(machine_code
  SOURCES assembler_test.cpp disassembly.cpp opcode_test.cpp soak_kernel_test.cpp toolkit.cpp
  LIBRARIES ptxact_gpu fmt::fmt)
target_include_directories(machine_code_tests PRIVATE ${PROJECT_SOURCE_DIR}/device/runner ${PROJECT_SOURCE_DIR}/emulator/src)
