/* Whether a file is the one that a block of the log speaks of: the same size, shape and checksum. */
#pragma once

#include "backend.h"
#include "io/field_file.h"

#include <jansson.h>

/* When a plain file or its attributes last changed, in nanoseconds; 0 for anything else. */
json_int_t file_change_time(const char *path);

/* A new value, from a block's `input` and `done`; equal values stand for one input. */
json_t *input_identity(const json_t *input, const json_t *done);

bool identity_has_checksum(const json_t *identity, struct checksum checksum);

/* The checksum that the file states is believed only if the file is untouched since `logged_change_time`.
 * Otherwise, and where it states none, its whole payload is read. */
bool input_is_unchanged(const char *path, const json_t *identity, json_int_t logged_change_time,
                        const struct read_options *options, const struct device *cpu);

/* Adds to a block's `done` the change time of each of its outputs. */
void note_output_times(json_t *block);

/* `logged` has the output's `bytes` and `checksums`. As for an input, its data are read unless it is
 * untouched. */
bool output_is_unchanged(const char *path, const json_t *logged, json_int_t logged_change_time,
                         const struct device *cpu);

/* These read only metadata, and are false if the file does not say. */
bool stated_checksum(const char *input, const struct read_options *options, struct checksum *checksum);
bool checksum_of_its_input(const char *output, struct checksum *checksum);
