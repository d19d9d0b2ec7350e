/* openQCD's ms.dat, the Wilson-flow measurements of one run, as a sink.
 *
 * It is little-endian and unpadded: dn, nn and tmax as 32-bit integers and eps as a double; then for each
 * configuration its number, and Wsl, Ysl and Qsl, each of [nn + 1][tmax] doubles. Row k is at the flow time
 * k dn eps. */
#pragma once

#include "io/sink.h"

enum { MS_ACTION, MS_ENERGY, MS_CHARGE, MS_ARRAYS };

struct ms_header {
    int dn, nn, tmax;
    double eps;
};

/* The doubles of one configuration. */
size_t ms_dat_reals(struct ms_header header);

/* Creates the temporary, with its header and room for `count` configurations. */
struct sink *ms_dat_create(const char *path, struct ms_header header, size_t count, struct failure *failure);
/* Writes the configuration at this place in the file. */
bool ms_dat_put(struct sink *sink, size_t place, int number, const double *reals, struct failure *failure);

/* Whether the plain file has such a header, and whole configurations after it. */
bool is_ms_dat(const char *path);
