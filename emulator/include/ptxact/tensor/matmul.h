/* Tensor forms in the C interface of libptxact. <ptxact/ptxact.h> includes this.
   Every call is thread-safe and none throws. */
#ifndef PTXACT_TENSOR_MATMUL_H
#define PTXACT_TENSOR_MATMUL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* D = A x B + C, as a kernel gives it that issues `form` along k in rising order.

   `chip` is a name such as "sm_80"; null or "" is sm_90, or else the lowest chip that has the form. Matrices are
   row-major with no gaps: a is m by k, b is k by n, and c and d are m by n. An element has its type's width, and FP4,
   FP6 and 4-bit integers have the low bits of a byte each. A null c is zeros, and d may be c. A block-scaled form
   takes scale_a, m by blocks, and scale_b, blocks by n; any other takes nulls. A sparse form takes the whole of a,
   zeros and all. `threads` is 0 for every core.

   Gives 0 on success. Otherwise it gives -1, and ptxact_tensor_error() says why. */
int ptxact_matmul(const char* form, const char* chip, size_t m, size_t n, size_t k, const void* a, const void* b,
                  const void* c, const void* scale_a, const void* scale_b, void* d, int threads);

/* One row of a vector file. `a` and `b` are its words A and B, least significant byte first, at the form's widths.
   What the form does not take is ignored. Gives 0 and fills `d`, or gives -1 as above. */
int ptxact_dot(const char* form, const char* chip, const void* a, const void* b, uint64_t c, uint64_t metadata,
               uint32_t scale_a, uint32_t scale_b, uint64_t* d);

/* Why this thread's last failed call of the two above failed. The text lasts until its next failure. */
const char* ptxact_tensor_error(void);

#ifdef __cplusplus
}
#endif

#endif
