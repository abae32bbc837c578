find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_library(ptxact_recording_format STATIC src/format/code.cpp src/format/folder.cpp src/format/json.cpp src/format/selection.cpp)
target_include_directories(ptxact_recording_format PUBLIC include PRIVATE src)
target_link_libraries(ptxact_recording_format PUBLIC ptxact_container ptxact_ledger PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(src/format/json.cpp PROPERTIES COMPILE_OPTIONS "-Og;-Wno-maybe-uninitialized")

file(GLOB replay_sources CONFIGURE_DEPENDS src/replay/*.cpp)
add_library(ptxact_replay STATIC ${replay_sources})
target_include_directories(ptxact_replay PRIVATE src)
target_link_libraries(ptxact_replay PUBLIC ptxact_recording_format ptxact_properties ptxact_session PRIVATE ptxact_abi)

# The recorder has the driver's name, so it has a folder that the loader does not search. It depends on an empty library,
# for which the audit library has the driver loaded.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
add_library(ptxact_recorder_original SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(ptxact_recorder_original PROPERTIES PREFIX original-lib OUTPUT_NAME cuda SUFFIX .so.1)

set(folder ${PROJECT_BINARY_DIR}/lib/ptxact/recorder)
file(GLOB recorder_sources CONFIGURE_DEPENDS recorder/*.cpp)
add_library(ptxact_recorder SHARED ${recorder_sources})
target_include_directories(ptxact_recorder PRIVATE src)
target_link_libraries(ptxact_recorder PRIVATE ptxact_recording_format ptxact_abi fmt::fmt
  -Wl,--no-as-needed ptxact_recorder_original -Wl,--as-needed)
target_link_options(ptxact_recorder PRIVATE LINKER:--gc-sections)
ptxact_stand_in(ptxact_recorder cuda 1 "" "cu*;")

# It runs in every process, and before any sanitizer could start.
add_library(ptxact_recorder_audit SHARED recorder/audit.c ../runtime/libraries/loader/thread_storage.c)
target_include_directories(ptxact_recorder_audit PRIVATE ../runtime/libraries/loader)
target_compile_definitions(ptxact_recorder_audit PRIVATE _GNU_SOURCE)
target_compile_options(ptxact_recorder_audit PRIVATE -fno-sanitize=all)
target_link_options(ptxact_recorder_audit PRIVATE -fno-sanitize=all)
target_link_libraries(ptxact_recorder_audit PRIVATE ${CMAKE_DL_LIBS})
ptxact_stand_in(ptxact_recorder_audit ptxact_recorder_audit 1 "" "la_*;")

set(recorder ptxact_recorder ptxact_recorder_audit ptxact_recorder_original)
set_target_properties(${recorder} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH $ORIGIN)
add_dependencies(ptxact_stand_ins ${recorder})
set_target_properties(ptxact_stand_ins PROPERTIES RECORDER "${recorder}")
