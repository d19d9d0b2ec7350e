/* What a gauge file says of its place in an ensemble. Outputs keep it. */
#pragma once

#include "io/tags.h"

#include <stdio.h>

struct ensemble_labels {
    char id[VALUE_BYTES], label[VALUE_BYTES]; /* empty if unknown */
    int sequence_number;                      /* 0 if unknown */
    char *xlf_info;                           /* tmLQCD's record of the HMC's parameters, or NULL */
};

/* Takes the labels from lines KEY = VALUE, as NERSC headers and `xlf-info` have them, or from the XML of
 * Grid and tmLQCD. Labels that are known already stay. */
void ensemble_labels_read(struct ensemble_labels *labels, const char *text);

bool ensemble_labels_known(const struct ensemble_labels *labels);

/* As the lines of a NERSC header, which has all of them, and no second '=' in any. */
void ensemble_labels_print(const struct ensemble_labels *labels, FILE *out);

/* A new string: `xlf_info` without the plaquette, which smearing changes. */
char *xlf_info_without_plaquette(const char *xlf_info);
