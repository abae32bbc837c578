/* Under LD_AUDIT, glibc sizes static thread-local storage before it has seen the program's libraries, and they must
   fit in what it keeps spare. jemalloc and ThreadSanitizer do not. A tunable gives more, but only from the start. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audit.h"

static const char tunable[] = "glibc.rtld.optional_static_tls=";

static bool needs_static_storage(const struct link_map* library) {
  for (const ElfW(Dyn)* entry = library->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FLAGS) return (entry->d_un.d_val & DF_STATIC_TLS) != 0;
  }
  return false;
}

static size_t storage_of(const struct link_map* library) {
  const ElfW(Ehdr)* const header = (const ElfW(Ehdr)*)library->l_addr; /* NOLINT(performance-no-int-to-ptr) */
  const ElfW(Phdr)* const segments = (const ElfW(Phdr)*)((const char*)header + header->e_phoff);
  for (int i = 0; i < header->e_phnum; ++i) {
    if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
  }
  return 0;
}

void make_room_for(const struct link_map* library, char** arguments) {
  enum { spare_by_default = 512, for_later_libraries = 4096 };
  static size_t needed;
  if (*library->l_name == '\0' || library->l_addr == 0 || !needs_static_storage(library)) return;
  needed += storage_of(library);

  const char* const tunables = getenv("GLIBC_TUNABLES");
  size_t spare = spare_by_default;
  for (const char* place = tunables; place != NULL && (place = strstr(place, tunable)) != NULL;) {
    place += strlen(tunable);
    spare = strtoul(place, NULL, 0);
  }
  char* enlarged = NULL;
  if (needed <= spare) return;
  if (asprintf(&enlarged, "%s%s%s%zu", tunables != NULL ? tunables : "", tunables != NULL ? ":" : "", tunable,
               needed + for_later_libraries) < 0)
    return;
  setenv("GLIBC_TUNABLES", enlarged, 1);
  start_again(arguments);
}
