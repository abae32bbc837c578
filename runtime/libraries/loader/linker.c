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

/* The value of `-lNAME`, `-l NAME`, `--library=NAME` or `--library NAME`, say, and how many words it takes. */
static const char* value_at(char** word, const char* letter, const char* name, int* length) {
  *length = strcmp(*word, letter) == 0 || strcmp(*word, name) == 0 ? 2 : 1;
  if (*length == 2) return word[1];
  if (starts_with(*word, name) && (*word)[strlen(name)] == '=') return *word + strlen(name) + 1;
  return starts_with(*word, letter) ? *word + strlen(letter) : NULL;
}

/* For the `*length` words at `word`, or null if they stay. */
static char* replacement_at(char** word, char** all, int* length) {
  const char* const library = value_at(word, "-l", "--library", length);
  if (library == NULL) {
    const char* const file = basename(*word);
    return strcmp(file, archive) == 0 && strcmp(word[-1], "-o") != 0 ? stand_in_for(*word, (int)(file - *word)) : NULL;
  }
  if (strcmp(library, "cudart_static") != 0 && (*library != ':' || strcmp(library + 1, archive) != 0)) return NULL;
  for (int ignored = 0; *all != NULL; ++all) {
    const char* const folder = value_at(all, "-L", "--library-path", &ignored);
    if (folder != NULL && holds(folder, (int)strlen(folder), archive)) return stand_in_for(folder, (int)strlen(folder));
  }
  return NULL;
}

void replace_static_runtime(int count, char** arguments) {
  if (count == 0 || !is_linker(basename(arguments[0]))) return;
  static struct Words given, changed;
  for (int i = 0; i < count; ++i) append_argument(&given, arguments[i]);
  append(&changed, arguments[0]);
  bool has_changed = false;
  for (int i = 1, length = 1; i < given.count; ++i) {
    char* const replacement = replacement_at(given.all + i, given.all, &length);
    append(&changed, replacement != NULL ? replacement : given.all[i]);
    if (replacement != NULL) i += length - 1;
    has_changed |= replacement != NULL;
  }
  if (has_changed) start_again(changed.all);
}
