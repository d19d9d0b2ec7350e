/* The records that the writers of LIME files share. For src/io only. */
#pragma once

#include "io/lime_records.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

/* The initialiser of a LIME format's `struct output_format`. */
#define LIME_OUTPUT(print)                                                                                   \
    { .checksum = CHECKSUM_SCIDAC, .big_endian = true, .streams = true, .print_metadata = (print) }

/* A record's place in its message. */
enum message_place { INSIDE = 0, FIRST = 1, LAST = 2, ALONE = FIRST | LAST };

void print_header(FILE *out, enum message_place place, const char *type, uint64_t bytes);
void print_padding(FILE *out, uint64_t bytes);
void print_record(FILE *out, enum message_place place, const char *type, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void print_history(const struct file_contents *contents, const char *type, FILE *out);
void print_checksum(struct checksum checksum, FILE *out);
void print_ancestry(const struct file_contents *contents, FILE *out);

/* Before the first field of a converted file: the links that the solver named, if it did. */
void print_named_links(const struct file_description *description, int field, FILE *out);

/* With this, we notice when a file is cut between two of its fields. */
void print_field_count(int count, enum message_place place, const char *type, FILE *out);

/* Prints what follows the payload before `field`, which needs no padding. True if no field follows. */
bool close_previous(const struct file_contents *contents, int field, FILE *out);

/* The same in a SciDAC file, which two records open. True if a field follows. */
bool begin_scidac_field(const struct file_contents *contents, int field, FILE *out);

/* SciDAC's record of a field's shape. */
void print_private_record(const struct file_description *description, int field, enum message_place place,
                          FILE *out);
