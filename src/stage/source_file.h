/* <source type="file">: stored fermion fields, one record each. */
#pragma once

#include "stage/source.h"

/* Changes when the file's fields do. 0 if it cannot be read, which opening it will report. */
uint64_t source_file_identity(const char *path);

/* Opens the action's file, and completes its source. */
bool source_file_open(struct action *action, const struct setting *setting, struct failure *failure);

/* Reads the batch's slices of one record. */
bool source_file_load(const struct action *action, struct slab *slab, int record, struct vectors vectors);

void source_file_log(const struct source *source, struct recorder *recorder);
