/* One pass over the stored numbers of a field, in one file or in two side by side, on all threads and in
 * little memory. It verifies checksums, and takes the numbers as they are, links or not. */
#pragma once

#include "io/field_file.h"

enum { MAX_SCANNED_FILES = 2 };

/* Consecutive sites, as pairs of re and im. Links have all their rows; a slice that only the other file
 * stores is zero. */
struct site_run {
    uint64_t first_site;
    size_t site_count, site_elements;
    const double *numbers[MAX_SCANNED_FILES];
};

struct field_scan {
    int file_count, field;
    struct field_file *files[MAX_SCANNED_FILES];              /* of one lattice and one shape of field */
    void (*visit)(void *context, const struct site_run *run); /* on several threads at once */
    void *context;
    enum checksum_verdict verdicts[MAX_SCANNED_FILES]; /* the result */
};

bool field_scan_run(struct field_scan *scan, struct failure *failure);
