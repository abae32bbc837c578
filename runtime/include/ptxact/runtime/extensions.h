/* What the stand-in libcuda.so.1 offers beyond CUDA, to the other stand-ins and to hooks in Python. */
#pragma once

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */
#include <stdint.h> /* NOLINT(modernize-deprecated-headers): C includes this too. */

#ifdef __cplusplus
extern "C" {
#endif

enum { /* NOLINT(performance-enum-size) */
       PTXACT_FINDING = 1,
       PTXACT_REFUSAL,
       PTXACT_CUBLAS_CALL,
       PTXACT_CPU_OPERATOR,
       PTXACT_UNPROVEN_KERNEL
};

/* Reports to the summary that closes `ptxact emulate`. A finding or a refusal is said at once too, and a refusal fails
   the next wait for the device. The other kinds are counted by `text`, which names what ran. */
void ptxact_report(int kind, const char* text);

/* The next finding or refusal that this process has reported since it was last taken, or null. The text lasts until
   the next call. */
const char* ptxact_take_report(int* kind);

/* Turns `--check` and `--stop-at-nan` on or off for later launches and allocations, and gives a CUresult. */
int ptxact_set_checks(int check, int stop_at_nan);

/* How many bytes the device may touch from this address on. */
size_t ptxact_extent(uint64_t address);

/* Where the host may read and write the bytes at a device address, once the device has done with them. */
void* ptxact_host_view(uint64_t address);

/* Tells `--check` of rows of bytes that the work of `ptxact_submit` reads or writes. Only the thread that runs it may
 * call. */
void ptxact_touch(uint64_t address, size_t width, size_t rows, size_t pitch, int writes);

/* Tells `--check` that in this thread's launches, until the next call, an argument that equals `starts[i]` is a view of
   `sizes[i]` bytes, whatever it is cut from. */
void ptxact_set_views(size_t count, const uint64_t* starts, const size_t* sizes);

/* Queues `run(data)` in a CUstream as a kernel is queued, and gives a CUresult. `run` may call the functions above, but
   not CUDA. A graph may capture it and run it many times. `release`, unless null, gets `data` after the last, or if
   this call fails. */
int ptxact_submit(void* stream, void (*run)(void*), void* data, void (*release)(void*));

#ifdef __cplusplus
}
#endif
