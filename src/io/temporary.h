/* Files that get their name only when they are whole.
 *
 * A temporary lies hidden in its output's folder. Its name tells the output, the host and the process,
 * so no two processes share one, and a later run can tell whether its owner still lives. */
#pragma once

#include "base/failure.h"

#include <stddef.h>
#include <stdint.h>

bool create_folders_for(const char *path, struct failure *failure);

/* Creates the missing folders and a temporary for `path`, `bytes` long and all holes. The caller frees
 * the name. */
char *temporary_create(const char *path, uint64_t bytes, struct failure *failure);

/* Gives a synced temporary its name, durably. Without `replace`, an existing file is a failure. */
bool temporary_publish(const char *temporary, const char *path, bool replace, struct failure *failure);

/* Removes the temporaries that killed runs left for `path`. A process lists each folder once. */
void remove_stale_temporaries(const char *path);
