# Reading the standard library, fmt and GoogleMock takes about half of most files' build time, so it is done once.
if(NOT PTXACT_PRECOMPILE_HEADERS)
  return()
endif()

# <filesystem> is not for all, since it brings a std::quoted that would take the place of the parser's.
set(common_headers <algorithm> <functional> <map> <memory> <optional> <set> <span> <sstream> <string>
  <unordered_map> <variant> <vector>)

# A precompiled header serves only C++ files that have their target's flags.
function(ptxact_skip_odd_sources target)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "^\\$<")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
    get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if((options AND NOT options STREQUAL cold_options) OR NOT source MATCHES "\\.cpp$")
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

foreach(target ptxact_golden ptxact_properties ptxact_cli ptxact_executor ptxact_driver ptxact_debugger
    ptxact_debugger_agent)
  if(TARGET ${target})
    target_precompile_headers(${target} PRIVATE ${common_headers} <fmt/format.h> <fmt/ranges.h>)
    ptxact_skip_odd_sources(${target})
    if(NOT target MATCHES "executor|driver")
      target_precompile_headers(${target} PRIVATE <filesystem>)
    endif()
  endif()
endforeach()

# The suites are small and built alike, so they share one.
get_property(suites GLOBAL PROPERTY PTXACT_SUITES)
if(suites)
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_executable(ptxact_test_headers EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/test_headers.cpp)
  find_package(GTest REQUIRED)
  target_link_libraries(ptxact_test_headers PRIVATE GTest::gmock GTest::gtest_main)
  target_compile_options(ptxact_test_headers PRIVATE -O0)
  target_precompile_headers(ptxact_test_headers PRIVATE ${common_headers} <filesystem> <gmock/gmock.h>)
endif()
foreach(target IN LISTS suites)
  target_precompile_headers(${target} REUSE_FROM ptxact_test_headers)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-error=invalid-pch>)
  ptxact_skip_odd_sources(${target})
endforeach()
