#ifdef __CUDACC__
#include_next <math_constants.h>
#else
#include <ptxact/cuda/math_constants.hpp>
#endif
