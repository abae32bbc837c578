find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ptxact_cli ${sources})
target_link_libraries(ptxact_cli PRIVATE ptxact_properties ptxact_settings Boost::headers CLI11::CLI11)
add_dependencies(ptxact_cli ptxact_stand_ins)
set_target_properties(ptxact_cli PROPERTIES OUTPUT_NAME ptxact)
# Argument parsing gains nothing from optimisation, which triples its build time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The same program on the stand-in runtime, so that its device code can run under `emulate`.
if(PTXACT_HAS_CUDA)
  string(REGEX MATCH "^[0-9]+" cuda_major ${CMAKE_CUDA_COMPILER_VERSION})
  add_executable(ptxact_cli_emulated EXCLUDE_FROM_ALL $<TARGET_OBJECTS:ptxact_cli>)
  target_link_libraries(ptxact_cli_emulated PRIVATE ptxact_properties ptxact_settings ptxact_cudart${cuda_major}_static)
  set_target_properties(ptxact_cli_emulated PROPERTIES OUTPUT_NAME ptxact-emulated CUDA_RUNTIME_LIBRARY None)
endif()
