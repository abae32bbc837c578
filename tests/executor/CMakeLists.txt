find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
ptxact_add_suite(executor SOURCES ${sources} LIBRARIES ptxact_executor fmt::fmt)
target_compile_definitions(executor_tests PRIVATE PTXACT_EXECUTOR_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
add_subdirectory(recorded)
