/* Stands in front of NVRTC or nvJitLink, and adds -lineinfo, with which their machine code keeps its PTX. Every other
   call is found in NVIDIA's library, which the audit library makes a dependency of this one. */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Both compilers have this code for "invalid input". */
enum { invalid_input = 3 };

static void* original(const char* name) { return dlsym(dlopen(PTXACT_ORIGINAL, RTLD_LAZY | RTLD_NOLOAD), name); }

static bool keeps_ptx(const char* option) {
  static const char* const spellings[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"};
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; ++i) {
    if (option != NULL && strcmp(option, spellings[i]) == 0) return true;
  }
  return false;
}

/* `nvrtcCompileProgram` and `nvJitLinkCreate` both take a handle, a count and that many options. */
static int call_with_line_information(const char* name, void* handle, int count, const char* const* options) {
  int (*call)(void*, int, const char* const*) = NULL;
  *(void**)&call = original(name);
  if (call == NULL) return invalid_input;
  if (count < 0 || (count > 0 && options == NULL)) return call(handle, count, options);
  const char* all[count + 1];
  bool is_kept = false;
  for (int i = 0; i < count; ++i) is_kept |= keeps_ptx(all[i] = options[i]);
  all[count] = "-lineinfo";
  return call(handle, is_kept ? count : count + 1, all);
}

#define WRAP(name)                                                    \
  int name(void* handle, int count, const char* const* options) {     \
    return call_with_line_information(#name, handle, count, options); \
  }

/* The header of each release of nvJitLink calls a function with that release in its name. */
#define WRAP_RELEASE(major, minor) WRAP(__nvJitLinkCreate_##major##_##minor)
/* clang-format off */
#define WRAP_RELEASES(major)                                                                                  \
  WRAP_RELEASE(major, 0) WRAP_RELEASE(major, 1) WRAP_RELEASE(major, 2) WRAP_RELEASE(major, 3) WRAP_RELEASE(major, 4) \
  WRAP_RELEASE(major, 5) WRAP_RELEASE(major, 6) WRAP_RELEASE(major, 7) WRAP_RELEASE(major, 8) WRAP_RELEASE(major, 9)
/* clang-format on */

WRAP(nvrtcCompileProgram)
WRAP(nvJitLinkCreate)
WRAP_RELEASES(12) /* NOLINT(bugprone-reserved-identifier) */
WRAP_RELEASES(13) /* NOLINT(bugprone-reserved-identifier) */
