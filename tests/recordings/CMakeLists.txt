find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_executable(recording_hash recording_hash.cpp)
target_link_libraries(recording_hash PRIVATE ptxact_recording_format)

# A sanitized ptxact has no room to map a GPU's addresses, and so tests moving them. Its recorder could not be loaded.
set(cases Released)
if(NOT PTXACT_SANITIZE)
  list(APPEND cases Probes Recorder)
endif()
foreach(case IN LISTS cases)
  add_test(NAME Recordings.${case} COMMAND Python3::Interpreter -B -m unittest test_recordings.${case}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Recordings.${case} PROPERTIES LABELS recordings SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ENVIRONMENT
    "PTXACT_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/tests/runtime")
endforeach()
