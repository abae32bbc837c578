find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
ptxact_add_suite(executor SOURCES ${sources} LIBRARIES ptxact_executor fmt::fmt)
target_compile_definitions(executor_tests PRIVATE PTXACT_EXECUTOR_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
string(REGEX REPLACE "[^/]+$" ptxas ptxas "${CMAKE_CUDA_COMPILER}")
set_source_files_properties(isa_test.cpp PROPERTIES COMPILE_DEFINITIONS PTXACT_PTXAS="${ptxas}")
add_subdirectory(recorded)
