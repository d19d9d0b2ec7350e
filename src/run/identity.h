/* Whether a file is the one that a block of the log speaks of: the same size, shape and checksum. */
#pragma once

#include "backend.h"
#include "io/field_file.h"

#include <jansson.h>

/* When a plain file or its attributes last changed, in nanoseconds; 0 for anything else. */
json_int_t file_change_time(const char *path);

/* A new value, from a block's `input` and `done`; equal values stand for one input. */
json_t *input_identity(const json_t *input, const json_t *done);

/* The checksum that the file states is believed only if the file is untouched since `logged_change_time`.
 * Otherwise, and where it states none, its whole payload is read. */
bool input_is_unchanged(const char *path, const json_t *identity, json_int_t logged_change_time,
                        const struct read_options *options, const struct device *cpu);

/* `checksum` is the first of its `output` record. Reads only metadata, as does the next. */
bool output_is_unchanged(const char *path, json_int_t bytes, const char *checksum);

/* True if the output's history names a checksum, and `input` states another. */
bool output_is_of_other_input(const char *output, const char *input, const struct read_options *options);
