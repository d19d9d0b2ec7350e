/* Paths, freed of their spelling: ".", "..", doubled slashes and links to folders. */
#pragma once

#include "base/map.h"

#include <stdbool.h>
#include <string.h>

/* Whether the path stands for standard input or output. */
static inline bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

/* A new absolute path. The last part stays as it is, for a link there is what a rename replaces; folders
 * need not exist. `folders` begins empty, and keeps the resolved folders between calls. */
char *path_resolved(struct map *folders, const char *path);

/* A new string: where the links at `path` end, even if there is no file yet. */
char *path_followed(const char *path);

/* A new string: the folder of `path`, as it is spelled there. */
char *path_folder(const char *path);

/* Whether the folder takes a new file, or can be made so that it does; if not, errno says why. */
bool is_writable_folder(const char *folder);

/* When a plain file or its attributes last changed, in nanoseconds; 0 for anything else. */
long long file_change_time(const char *path);
