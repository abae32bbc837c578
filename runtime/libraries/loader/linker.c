/* FindCUDA names NVIDIA's static runtime by its whole path, and clang's users by a -L of their own. No variable can
   come before those, so the linker is started again with other arguments. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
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
static char* stand_in_for(const char* folder, int length) {
  for (int release = 12; release <= 13; ++release) {
    char name[32];
    char* path = NULL;
    snprintf(name, sizeof name, "libcudart.so.%d", release);
    if (holds(folder, length, name) && asprintf(&path, "%s/static-%d/%s", stand_in_folder, release, archive) >= 0)
      return path;
  }
  return NULL;
}

/* A null follows the last. */
struct Words {
  char** all;
  int count;
};

static void append(struct Words* words, char* word) {
  words->all = (char**)reallocarray((void*)words->all, words->count + 2, sizeof word);
  if (words->all == NULL) abort();
  words->all[words->count++] = word;
  words->all[words->count] = NULL;
}

/* Takes quotes and backslashes out of the word at `*text`, in place, and moves on past it. */
static char* cut_word(char** text) {
  char* const word = *text;
  char* from = word;
  char* to = word;
  for (char quote = '\0'; *from != '\0' && (quote != '\0' || !isspace((unsigned char)*from)); ++from) {
    if (*from == '\\' && from[1] != '\0') {
      *to++ = *++from;
    } else if (quote != '\0' ? *from == quote : *from == '"' || *from == '\'') {
      quote = quote != '\0' ? '\0' : *from;
    } else {
      *to++ = *from;
    }
  }
  *text = from + (*from != '\0');
  *to = '\0';
  return word;
}

/* `@FILE` stands for the words in that file, which is how CMake gives libraries. */
static void append_argument(struct Words* words, char* argument) {
  FILE* const file = *argument == '@' ? fopen(argument + 1, "r") : NULL;
  char* text = NULL;
  size_t room = 0;
  const bool is_read = file != NULL && fseek(file, 0, SEEK_SET) == 0 && getdelim(&text, &room, '\0', file) > 0;
  if (file != NULL) fclose(file);
  if (!is_read) append(words, argument);
  while (is_read && *(text += strspn(text, " \t\r\n\f\v")) != '\0') append(words, cut_word(&text));
}

static char* replacement_at(const struct Words* words, int place) {
  const char* const word = words->all[place];
  const char* const file = basename(word);
  if (strcmp(file, archive) == 0 && strcmp(words->all[place - 1], "-o") != 0)
    return stand_in_for(word, (int)(file - word));
  for (int i = 1; strcmp(word, "-lcudart_static") == 0 && i < words->count; ++i) {
    if (strncmp(words->all[i], "-L", 2) != 0) continue;
    const char* const folder = words->all[i][2] == '\0' && i + 1 < words->count ? words->all[i + 1] : words->all[i] + 2;
    if (holds(folder, (int)strlen(folder), archive)) return stand_in_for(folder, (int)strlen(folder));
  }
  return NULL;
}

void replace_static_runtime(int count, char** arguments) {
  if (count == 0 || !is_linker(basename(arguments[0]))) return;
  static struct Words words;
  for (int i = 0; i < count; ++i) append_argument(&words, arguments[i]);
  bool has_changed = false;
  for (int i = 1; i < words.count; ++i) {
    char* const replacement = replacement_at(&words, i);
    if (replacement != NULL) words.all[i] = replacement;
    has_changed |= replacement != NULL;
  }
  char program[PATH_MAX];
  if (has_changed && realpath("/proc/self/exe", program) != NULL) execv(program, words.all);
}
