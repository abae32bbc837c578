ptxact_add_suite(properties
  SOURCES approximation_tables_test.cpp evidence_test.cpp oracle_test.cpp run_test.cpp simulated_gpu.cpp
    sweep_test.cpp verify_test.cpp
  LIBRARIES ptxact_properties)
target_compile_definitions(properties_tests PRIVATE
  PTXACT_APPROXIMATION_TABLES="${PROJECT_SOURCE_DIR}/emulator/include/ptxact/detail/approximation_tables.hpp")

ptxact_add_suite(gpu SOURCES gpu_test.cpp LIBRARIES ptxact_properties)

ptxact_add_suite(kernels SOURCES kernels_test.cpp LIBRARIES ptxact_programs ptxact_properties)
add_executable(record_programs EXCLUDE_FROM_ALL record_programs.cpp)
target_link_libraries(record_programs PRIVATE ptxact_programs ptxact_properties)

add_library(mock_nvml SHARED mock_nvml.c)
set_target_properties(mock_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SUFFIX .so.1 C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock_nvml)
ptxact_add_suite(soak SOURCES soak_test.cpp LIBRARIES ptxact_properties mock_nvml)
