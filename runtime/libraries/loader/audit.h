/* The library that `ptxact emulate` names in LD_AUDIT. The system's loader runs it in every process, before the
   program, and asks it about each file that it opens: see rtld-audit(7). It is C, to load quickly and alone. */
#pragma once

#include <limits.h>
#include <link.h>

/* Where the stand-ins are. */
extern char stand_in_folder[PATH_MAX];

/* Starts a linker again if it was given NVIDIA's static runtime, with the stand-in for that. */
void replace_static_runtime(int count, char** arguments);

/* Starts the program again if `library` would not fit in its thread-local storage. */
void make_room_for(const struct link_map* library, char** arguments);
