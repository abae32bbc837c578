/* The library that `ptxact emulate` names in LD_AUDIT. The system's loader runs it in every process, before the
   program, and asks it about each file that it opens: see rtld-audit(7). It is C, to load quickly and alone. */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>

/* Where the stand-ins are. */
extern char stand_in_folder[PATH_MAX];

bool starts_with(const char* text, const char* start);

/* Runs this program from its start with other arguments, which end in a null. Returns if it cannot. */
void start_again(char** arguments);

/* Starts clang again if it compiles CUDA, with the option that keeps the PTX. */
void have_clang_keep_ptx(int count, char** arguments);

/* Starts a linker again if it was given NVIDIA's static runtime, with the stand-in for that. */
void replace_static_runtime(int count, char** arguments);

/* Starts the program again if `library` would not fit in its thread-local storage. */
void make_room_for(const struct link_map* library, char** arguments);
