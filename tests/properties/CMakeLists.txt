ptxact_add_suite(properties
  SOURCES approximation_tables_test.cpp evidence_test.cpp oracle_test.cpp run_test.cpp simulated_gpu.cpp
    sweep_test.cpp verify_test.cpp
  LIBRARIES ptxact_properties)
target_compile_definitions(properties_tests PRIVATE
  PTXACT_APPROXIMATION_TABLES="${PROJECT_SOURCE_DIR}/emulator/include/ptxact/detail/approximation_tables.hpp")

ptxact_add_suite(gpu SOURCES gpu_test.cpp LIBRARIES ptxact_properties)
