ptxact_add_suite(tensor SOURCES model_test.cpp matmul_test.cpp LIBRARIES ptxact_emulator)

if(TARGET ptxact_properties)
  target_sources(tensor_tests PRIVATE generator_test.cpp vectors_test.cpp verify_test.cpp)
  target_link_libraries(tensor_tests PRIVATE ptxact_properties)
  if(PTXACT_HAS_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    cmake_path(REPLACE_FILENAME CMAKE_CUDA_COMPILER ptxas OUTPUT_VARIABLE ptxas)
    set_source_files_properties(verify_test.cpp PROPERTIES COMPILE_DEFINITIONS PTXACT_PTXAS="${ptxas}")
  endif()
endif()

if(TARGET ptxact_cuda)
  ptxact_add_suite(mma_atoms SOURCES atoms_test.cpp LIBRARIES ptxact::cuda ptxact_emulator)
  target_compile_definitions(mma_atoms_tests PRIVATE PTXACT_RECORDED_ATOMS="${CMAKE_CURRENT_SOURCE_DIR}/recorded_atoms.txt")
endif()

if(TARGET ptxact_cli)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  foreach(class TensorCommands OutsideTensorRows)
    add_test(NAME Cli.${class} COMMAND Python3::Interpreter -B -m unittest test_tensor_commands.${class}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(Cli.${class} PROPERTIES LABELS cli SKIP_REGULAR_EXPRESSION "OK \\(skipped="
      ENVIRONMENT "PTXACT_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
  endforeach()
endif()
