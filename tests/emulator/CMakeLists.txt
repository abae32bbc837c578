# The model as a careless caller might build it.
add_library(fast_math_model OBJECT fast_math_model.cpp)
target_link_libraries(fast_math_model PRIVATE ptxact_device)
target_compile_options(fast_math_model PRIVATE -O2 -ffast-math -fno-sanitize=all)

ptxact_add_suite(emulator
  SOURCES c_caller.c c_interface_test.cpp catalogue_test.cpp isa_test.cpp model_test.cpp
  LIBRARIES ptxact_emulator fast_math_model)
