/* Whether a file is the one that a block of the log speaks of: the same size, shape and checksum. */
#pragma once

#include "backend.h"
#include "base/paths.h"
#include "io/checksum.h"
#include "io/field_file.h"

#include <jansson.h>

/* Empty if it is not known. */
struct folder_id {
    char text[17];
};

/* Of the folder in which `path` lies. It stays when that is renamed, and differs for a copy. */
struct folder_id folder_id_of(const char *path);

/* Texts are cut to fit; none of ours is that long. */
struct input_identity {
    json_int_t bytes, extent[DIRECTIONS];
    char format[24];
    struct checksum_text checksum;
};

/* From a block's `input` and `done`. */
struct input_identity input_identity(const json_t *input, const json_t *done);
bool identities_equal(const struct input_identity *one, const struct input_identity *other);
bool identity_has_checksum(const struct input_identity *identity, struct checksum checksum);

/* The checksum that the file states is believed only if the file is untouched since `logged_change_time`.
 * Otherwise, and where it states none, its whole payload is read. */
bool input_is_unchanged(const char *path, const struct input_identity *identity,
                        json_int_t logged_change_time, const struct read_options *options,
                        const struct device *cpu);

/* Adds to a block's `done` the change time of each of its outputs, and to the record of a bare one its
 * opening. */
void note_outputs(json_t *block);

struct output_identity {
    json_int_t bytes, changed;
    uint64_t checksums; /* a hash of those of its fields */
};

/* From an `output` record, and its entry in `outputs_changed`. */
struct output_identity output_identity(const json_t *output, const json_t *changed);

/* As for an input, its data are read unless it is untouched. */
bool output_is_unchanged(const char *path, const struct output_identity *logged, const struct device *cpu);

/* Whether it is a whole file of a bare format. */
bool output_is_bare(const char *path);

/* These read only metadata, and are false if the file does not say. */
bool stated_checksum(const char *input, const struct read_options *options, struct checksum *checksum);
bool checksum_of_its_input(const char *output, struct checksum *checksum);
