/* clang leaves the PTX out of a CUDA program unless it is asked, and reads no variable for CUDA's options alone. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "audit.h"

static bool any_starts_with(char** arguments, const char* start) {
  while (*arguments != NULL && !starts_with(*arguments, start)) ++arguments;
  return *arguments != NULL;
}

void have_clang_keep_ptx(int count, char** arguments) {
  if (count < 2 || !starts_with(basename(arguments[0]), "clang") || starts_with(arguments[1], "-cc1")) return;
  /* The driver is `clang`, `clang++` or `clang-19`, and its tools have a word after the dash. */
  const char* const suffix = basename(arguments[0]) + strlen("clang");
  if (suffix[strspn(suffix, "+-.0123456789")] != '\0') return;
  if (!any_starts_with(arguments, "--cuda-gpu-arch=") && !any_starts_with(arguments, "--offload-arch=sm_")) return;
  static char option[] = "--cuda-include-ptx=all";
  if (any_starts_with(arguments, option) || any_starts_with(arguments, "--no-cuda-include-ptx")) return;
  char* all[count + 2];
  all[0] = arguments[0];
  all[1] = option;
  memcpy((void*)(all + 2), (const void*)(arguments + 1), count * sizeof *all);
  start_again(all);
}
