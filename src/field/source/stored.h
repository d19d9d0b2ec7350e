/* <source type="file">: stored fermion fields, one record each. */
#pragma once

#include "field/source/source.h"

/* What is needed of a stored file before its configuration is opened. */
struct stored_summary {
    uint64_t identity; /* changes when the file's fields do */
    int field_count;
};

/* Of a file that cannot be read, which opening it will report: identity 0, and one field. */
struct stored_summary source_file_summary(const char *path);

/* Opens the action's file, and completes its source. Of pairs of source and solution, it takes the solutions.
 */
bool source_file_open(struct action *action, const struct preparation *given, struct failure *failure);

/* Of its largest record. */
size_t source_file_site_bytes(const struct source *source);

/* Reads the batch's slices of one record, through the scratch. */
bool source_file_load(const struct action *action, struct slab *slab, int record, struct vectors vectors);

/* Refuses a file that was made on another configuration than `links`, whose data have this checksum. */
bool source_file_suits_links(const struct action *action, const struct field_file *links,
                             struct checksum checksum, struct failure *failure);

void source_file_log(const struct source *source, struct record_builder *builder);
