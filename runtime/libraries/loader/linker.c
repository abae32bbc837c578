/* FindCUDA names NVIDIA's static runtime by its whole path, and clang's users by a -L of their own. No variable can
   come before those, so the linker's arguments are changed. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "audit.h"

static const char archive[] = "libcudart_static.a";

/* `ld`, `ld.gold` or `x86_64-linux-gnu-ld.bfd`, say. */
static bool is_linker(const char* program) {
  const char* const dash = strrchr(program, '-');
  const char* const name = dash != NULL && strstr(dash, "ld") != NULL ? dash + 1 : program;
  return strcmp(name, "ld") == 0 || strncmp(name, "ld.", 3) == 0 || strcmp(name, "mold") == 0;
}

static bool holds(const char* folder, int length, const char* file) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%.*s/%s", length, folder, file) < PATH_MAX && access(path, F_OK) == 0;
}

/* The shared runtime beside NVIDIA's archive tells its release. */
static void replace(char** argument, const char* folder, int length) {
  for (int release = 12; release <= 13; ++release) {
    char name[32];
    char* path = NULL;
    snprintf(name, sizeof name, "libcudart.so.%d", release);
    if (holds(folder, length, name) && asprintf(&path, "%s/static-%d/%s", stand_in_folder, release, archive) >= 0) {
      *argument = path;
    }
  }
}

static const char* folder_with_archive(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    if (strncmp(arguments[i], "-L", 2) != 0) continue;
    const char* const folder = arguments[i][2] == '\0' && i + 1 < count ? arguments[i + 1] : arguments[i] + 2;
    if (holds(folder, (int)strlen(folder), archive)) return folder;
  }
  return NULL;
}

void replace_static_runtime(int count, char** arguments) {
  if (count == 0 || !is_linker(basename(arguments[0]))) return;
  for (int i = 1; i < count; ++i) {
    const char* const file = basename(arguments[i]);
    if (strcmp(file, archive) == 0 && strcmp(arguments[i - 1], "-o") != 0)
      replace(&arguments[i], arguments[i], (int)(file - arguments[i]));
    const char* const folder =
        strcmp(arguments[i], "-lcudart_static") == 0 ? folder_with_archive(count, arguments) : NULL;
    if (folder != NULL) replace(&arguments[i], folder, (int)strlen(folder));
  }
}
