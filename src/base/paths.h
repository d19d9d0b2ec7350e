/* Paths, freed of their spelling: ".", "..", doubled slashes and links to folders. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A new absolute path. The last part stays as it is, for a link there is what a rename replaces; folders
 * need not exist. `folders` is a JSON object in which resolved folders are kept between calls. */
char *path_resolved(json_t *folders, const char *path);

/* A new string: where the links at `path` end, even if there is no file yet. */
char *path_followed(const char *path);

/* A new string: the folder of `path`, as it is spelled there. */
char *path_folder(const char *path);

/* Whether the folder takes a new file, or can be made so that it does; if not, errno says why. */
bool is_writable_folder(const char *folder);
