/* The C interface of libptxact, for DPI-C, ctypes and other languages.
   Every call is thread-safe and none throws. Handles hold for one process only. */
#ifndef PTXACT_PTXACT_H
#define PTXACT_PTXACT_H

#include <ptxact/tensor/matmul.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ptxact_form_info {
  char name[64];
  int source_count;
  int source_bits[3]; /* 0 for an unused source; ptxact_source_bits gives later ones */
  int result_bits;
  int result_lanes;
};

/* A handle for the form, negative if it is unknown. */
int ptxact_find(const char* form);

/* The same for a chip such as "sm_80". It is negative too if the form's bits on that chip are not known. */
int ptxact_find_for_chip(const char* form, const char* chip);

/* One result. Operand bits beyond the form's widths are ignored. On a bad handle, or for a form
   with more than three sources, it prints the cause and aborts. */
uint64_t ptxact_eval(int form, uint64_t a, uint64_t b, uint64_t c);

/* The same for any form. Unused sources are ignored. */
uint64_t ptxact_eval5(int form, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);

/* `count` results, on the calling thread. The arrays hold registers at the form's own widths and
   need no alignment. `d` may be a source of the same width, and unused sources may be null.
   Gives 0 on success, and -1 on a bad handle or a null array that the form needs. */
int ptxact_eval_array(int form, const void* a, const void* b, const void* c, void* d, size_t count);

/* The same for any form, with one array in `sources` for each of its sources. */
int ptxact_eval_arrays(int form, const void* const* sources, int source_count, void* d, size_t count);

/* The width of a source, counted from 0. Gives 0 for an unused one, and -1 on a bad handle. */
int ptxact_source_bits(int form, int source);

/* What a source and the result hold, such as "f16x2". Gives "" for an unused source, and on a bad handle. */
const char* ptxact_source_type(int form, int source);
const char* ptxact_result_type(int form);

/* For a result that differs from the emulator's: the name of the caveat under which the PTX ISA allows it. Gives ""
   if there is none, or no such form on the chip, which may be null or "". `sources` holds those of a row of a vector
   file, each least significant byte first in `source_bytes` bytes. */
const char* ptxact_isa_excuse(const char* form, const char* chip, const void* sources, int source_bytes,
                              uint64_t observed);

/* Fills `info`. Gives 0 on success, and -1 on a bad handle or a null `info`. */
int ptxact_describe(int form, struct ptxact_form_info* info);

/* The catalogue's entries are numbered from 0. */
int ptxact_form_count(void);

/* The handle of an entry, negative if there is none. */
int ptxact_form_at(int index);

/* The library's release, as "major.minor.patch". */
const char* ptxact_version(void);

#ifdef __cplusplus
}
#endif

#endif
