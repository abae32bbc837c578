find_package(GTest REQUIRED)
include(GoogleTest)

# ptxact_add_suite(NAME SOURCES files... LIBRARIES targets...) builds NAME_tests, labelled NAME in CTest.
function(ptxact_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${suite_SOURCES})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE ${suite_LIBRARIES} GTest::gmock GTest::gtest_main)
  # The code under test is optimised in its own library; the tests build far sooner without.
  target_compile_options(${name}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  set_property(GLOBAL APPEND PROPERTY PTXACT_SUITES ${name}_tests)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name})
endfunction()

# Each folder with a CMakeLists.txt is a group of tests.
set(PTXACT_TEST_GROUPS * CACHE STRING "The groups of tests to build, such as emulator;simd")
list(TRANSFORM PTXACT_TEST_GROUPS APPEND /CMakeLists.txt OUTPUT_VARIABLE group_patterns)
file(GLOB groups CONFIGURE_DEPENDS ${group_patterns})
foreach(group IN LISTS groups)
  cmake_path(GET group PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
