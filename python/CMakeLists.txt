# pip drives this through pyproject.toml, which also supplies nanobind.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(ptxact_python NOMINSIZE NB_SUPPRESS_WARNINGS arrays.cpp native.cpp tensor.cpp vectors.cpp)
target_compile_options(nanobind-static PRIVATE -w)  # Our warning flags are for our own code.
target_link_libraries(ptxact_python PRIVATE ptxact_golden)
set_target_properties(ptxact_python PROPERTIES OUTPUT_NAME _native)

nanobind_add_module(ptxact_python_executor NB_SUPPRESS_WARNINGS executor.cpp launch_thread.cpp)
target_link_libraries(ptxact_python_executor PRIVATE ptxact_session)
set_target_properties(ptxact_python_executor PROPERTIES OUTPUT_NAME _executor)

foreach(module ptxact_python ptxact_python_executor)
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL)
  install(TARGETS ${module} LIBRARY DESTINATION ptxact COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
