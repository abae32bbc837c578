// From 2.41 on, glibc declares sinpi, cospi and their kin as noexcept, and CUDA 12 declares them without, so that no
// .cu file compiles. This hides glibc's C23 additions from nvcc, whose own declarations then stand alone.
// <math.h> includes it once for each floating-point type, so it has no guard.
#pragma push_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
#undef __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
#define __GLIBC_USE_IEC_60559_FUNCS_EXT_C23 0
#include_next <bits/mathcalls.h>
#pragma pop_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
