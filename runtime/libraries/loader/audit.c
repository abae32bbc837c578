/* Puts the stand-ins in the place of NVIDIA's libraries, whatever RPATH or absolute path asks for those. */
#include "audit.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOR_THE_LOADER __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A path that starts so names NVIDIA's own file, and differs from the one under which its wrapper was loaded. */
#define ORIGINAL "/././"

static const char* const replaced[] = {"libcuda.so.1",      "libnvidia-ml.so.1", "libcudart.so.12",
                                       "libcudart.so.13",   "libcublas.so.12",   "libcublas.so.13",
                                       "libcublasLt.so.12", "libcublasLt.so.13"};

/* The wrapper of a compiler, or of CUPTI, depends on an empty library, `original-NAME`, for which NVIDIA's is loaded.
 */
static const char* const wrapped[] = {"libnvrtc.so.12",     "libnvrtc.so.13", "libnvJitLink.so.12",
                                      "libnvJitLink.so.13", "libcupti.so.12", "libcupti.so.13"};
static char* originals[COUNT(wrapped)];

char stand_in_folder[PATH_MAX];
static char** program_arguments;
static bool has_started;

bool starts_with(const char* text, const char* start) { return strncmp(text, start, strlen(start)) == 0; }

void start_again(char** arguments) {
  char program[PATH_MAX];
  if (realpath("/proc/self/exe", program) != NULL) execv(program, arguments);
}

/* `libcudart.so.13.0.96` is `libcudart.so.13` too. */
static bool is_library(const char* file, const char* name) {
  return starts_with(file, name) && (file[strlen(name)] == '\0' || file[strlen(name)] == '.');
}

static char* stand_in(const char* prefix, const char* name) {
  char* path = NULL;
  return asprintf(&path, "%s/%s%s", stand_in_folder, prefix, name) < 0 ? NULL : path;
}

/* The loader does not say when it has done with a path, so each is kept. */
static char* replacement_for(const char* path, const char* file) {
  static char* replacements[COUNT(replaced)];
  static char* wrappers[COUNT(wrapped)];
  for (size_t i = 0; i < COUNT(replaced); ++i) {
    if (!is_library(file, replaced[i])) continue;
    if (replacements[i] == NULL) replacements[i] = stand_in("", replaced[i]);
    return replacements[i];
  }
  for (size_t i = 0; i < COUNT(wrapped); ++i) {
    if (starts_with(file, "original-") && strcmp(file + strlen("original-"), wrapped[i]) == 0) return originals[i];
    char real[PATH_MAX];
    if (!is_library(file, wrapped[i]) || path == file || realpath(path, real) == NULL) continue;
    /* The latest search counts: an earlier one may only have asked whether some copy was loaded. */
    if (asprintf(&originals[i], ORIGINAL "%s", real + 1) < 0) return NULL;
    if (wrappers[i] == NULL) wrappers[i] = stand_in("compilers/", wrapped[i]);
    return wrappers[i];
  }
  return NULL;
}

/* `PYTHONPATH=src pytest` must not lose the hooks. */
static void keep_python_hooks(char** environment) {
  static const char name[] = "PYTHONPATH=";
  for (char** entry = environment; *entry != NULL; ++entry) {
    if (!starts_with(*entry, name)) continue;
    const char* const rest = *entry + strlen(name);
    char* const hooks = stand_in("", "python");
    char* joined = NULL;
    if (hooks == NULL || strstr(rest, hooks) != NULL) return;
    if (asprintf(&joined, "%s%s%s%s", name, hooks, *rest != '\0' ? ":" : "", rest) >= 0) *entry = joined;
  }
}

/* These arrays are the very ones that the program's `main` gets. */
__attribute__((constructor)) static void start(int count, char** arguments, char** environment) {
  Dl_info self;
  dladdr(stand_in_folder, &self);
  snprintf(stand_in_folder, sizeof stand_in_folder, "%.*s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname),
           self.dli_fname);
  program_arguments = arguments;
  keep_python_hooks(environment);
  have_clang_keep_ptx(count, arguments);
  replace_static_runtime(count, arguments);
}

FOR_THE_LOADER unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those of <link.h> are reserved. */

FOR_THE_LOADER char* la_objsearch(const char* path, uintptr_t* cookie, unsigned step) {
  (void)cookie, (void)step;
  if (starts_with(path, ORIGINAL)) return (char*)path;
  const char* file = basename(path);
  char* replacement = replacement_for(path, file);
  /* A link such as libcublas.so has its release in the name of its target. */
  char real[PATH_MAX];
  const char* const suffix = strrchr(file, '.');
  const bool may_be_link =
      (starts_with(file, "libcu") || starts_with(file, "libnv")) && suffix != NULL && strcmp(suffix, ".so") == 0;
  if (replacement == NULL && may_be_link && path != file && realpath(path, real) != NULL) {
    replacement = replacement_for(real, basename(real));
  }
  return replacement != NULL ? replacement : (char*)path;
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
