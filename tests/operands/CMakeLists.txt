ptxact_add_suite(operands SOURCES generator_test.cpp structure_test.cpp strength_test.cpp diagnosis_test.cpp
  LIBRARIES ptxact_golden)
