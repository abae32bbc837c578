ptxact_add_suite(files SOURCES reading_test.cpp dumps_test.cpp writing_test.cpp fuzz_readers.cpp
  LIBRARIES ptxact_golden)
target_compile_definitions(files_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

add_test(NAME files.commands
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:ptxact_cli> ${CMAKE_C_COMPILER})
set_tests_properties(files.commands PROPERTIES LABELS files)
