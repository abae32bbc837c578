/* The library that `ptxact record` names in LD_AUDIT: see rtld-audit(7). Whoever asks for CUDA's driver, by any path,
   gets the recorder. That depends on `original-libcuda.so.1`, for which the driver is loaded, so the loader finds there
   each call that the recorder does not define. */
#include "audit.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOR_THE_LOADER __attribute__((visibility("default")))

/* No program asks for a path that starts so, and so none is handed the loaded driver by its name. */
#define ORIGINAL "/./."

static char recorder[PATH_MAX];
static char driver[PATH_MAX];
static char** program_arguments;
static bool has_started;
static bool has_driver;

__attribute__((constructor)) static void start(int count, char** arguments) {
  (void)count;
  Dl_info self;
  dladdr(recorder, &self);
  snprintf(recorder, sizeof recorder, "%.*s/libcuda.so.1", (int)(strrchr(self.dli_fname, '/') - self.dli_fname),
           self.dli_fname);
  const char* const found = getenv("PTXACT_RECORD_DRIVER");
  if (found != NULL && *found == '/') snprintf(driver, sizeof driver, ORIGINAL "%s", found);
  program_arguments = arguments;
}

FOR_THE_LOADER unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those of <link.h> are reserved. */

FOR_THE_LOADER char* la_objsearch(const char* path, uintptr_t* cookie, unsigned step) {
  (void)cookie;
  if (step != LA_SER_ORIG) return (char*)path;
  if (strcmp(path, "original-libcuda.so.1") == 0) {
    has_driver = true;
    return driver;
  }
  const char* const file = basename(path);
  if (strcmp(file, "libcuda.so") != 0 && strncmp(file, "libcuda.so.", strlen("libcuda.so.")) != 0) return (char*)path;
  /* The program has chosen a driver, or `ptxact emulate` has, whose library the loader asks first. */
  char real[PATH_MAX];
  if (!has_driver && file != path && strcmp(path, recorder) != 0) {
    if (realpath(path, real) == NULL) return (char*)path;
    snprintf(driver, sizeof driver, ORIGINAL "%.*s", (int)(sizeof driver - sizeof ORIGINAL), real);
  }
  return *driver != '\0' ? recorder : (char*)path;
}

FOR_THE_LOADER unsigned la_objopen(struct link_map* library, Lmid_t space, uintptr_t* cookie) {
  (void)cookie;
  if (!has_started && space == LM_ID_BASE) make_room_for(library, program_arguments);
  return 0;
}

FOR_THE_LOADER void la_activity(uintptr_t* cookie, unsigned activity) {
  (void)cookie;
  has_started |= activity == LA_ACT_CONSISTENT;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
