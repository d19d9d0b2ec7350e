/* The gauge files that a file was made from, known by their checksums: its input, the input's input, and
 * so on. The last place keeps the oldest, so the configuration that all began with is never forgotten. */
#pragma once

#include "base/lattice.h"

struct file_checksum {
    enum checksum_kind kind; /* CHECKSUM_NONE if there is no such file */
    struct checksum sum;
    bool is_regauged; /* its links have been brought to another gauge since, so its fermions no longer fit */
};

enum { MAX_ANCESTORS = 4 };

struct ancestry {
    struct file_checksum files[MAX_ANCESTORS];
};

/* The ancestry of what is made from `input`, which has the ancestry `older`. */
struct ancestry ancestry_through(struct file_checksum input, const struct ancestry *older);
/* The same, after a gauge transformation. */
struct ancestry ancestry_regauged(struct ancestry ancestry);
/* Whether it has the file, in the same gauge. False if that is missing. */
bool ancestry_includes(const struct ancestry *ancestry, struct file_checksum file);

/* As text, each file is a note such as "1a34634c 6b294f06 scidac", filled with blanks to a fixed length.
 * That of a regauged file has "Scidac". */
enum { NOTE_LENGTH = 24 };
struct ancestry_text {
    char input[NOTE_LENGTH + 1];
    char earlier[(MAX_ANCESTORS - 1) * (NOTE_LENGTH + 1)];
} ancestry_text(const struct ancestry *ancestry);

/* Reads as many notes as `text` begins with, into the places from `first` on. */
void ancestry_parse(struct ancestry *ancestry, int first, const char *text);
