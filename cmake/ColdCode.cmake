# Code that runs once a command builds in 60% of the time at -Og, which unlike -O0 can use the optimised header.
set(cold_options -Og -Wno-maybe-uninitialized)
function(ptxact_mark_cold target)
  get_target_property(folder ${target} SOURCE_DIR)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB sources ${patterns})
  list(FILTER sources EXCLUDE REGEX "/(main|json)\\.cpp$")  # These are slow even so, and stay at -O0.
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS "${cold_options}")
endfunction()
if(PTXACT_BUILD_TOOLS AND NOT PTXACT_OPTIMISE_COLD_CODE)
  ptxact_mark_cold(ptxact_cli *.cpp)
  ptxact_mark_cold(ptxact_golden src/files/*report.cpp src/files/manifest.cpp)
  ptxact_mark_cold(ptxact_properties src/report/*.cpp src/journal.cpp src/run.cpp src/verify/subjects.cpp src/verify/verify.cpp)
endif()
