// Gives an older glibc the declarations of 2.41 that CUDA 12 conflicts with, under the same condition.
#include_next <bits/mathcalls.h>
#ifndef __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
#define __GLIBC_USE_IEC_60559_FUNCS_EXT_C23 1
#endif
#if __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
__MATHCALL(sinpi, , (_Mdouble_ __x));
__MATHCALL(cospi, , (_Mdouble_ __x));
#endif
