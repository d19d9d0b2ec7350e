/* The flows among a configuration's `slices` records, on the even grid of flow times that ms.dat demands.
 *
 * A curve is a flow and those that continue it. The point at which two join counts once. A flow's last point
 * is left out if it falls short of the grid; any other unevenness is a failure. */
#pragma once

#include "io/ms_dat.h"
#include "report/observables.h"

struct slice_curve {
    char *label; /* of its first flow */
    struct ms_header header;
    size_t *places; /* by id: 1 + the index among a configuration's reals in ms.dat, or 0 */
    size_t left_out_count;
    double *left_out; /* flow times */
};

struct slice_curves {
    size_t count;
    struct slice_curve *curves;
};

/* `slices` is the time extent. There are none if no flow has slices. They are to be destroyed after a failure
 * too. */
bool slice_curves_find(struct slice_curves *found, const struct catalogue *catalogue,
                       const struct values *values, int slices, struct failure *failure);
void slice_curves_destroy(struct slice_curves *found);

/* The reals of ms.dat, from any configuration of the job. False if that lacks some. */
bool slice_curve_gather(const struct slice_curve *curve, const struct values *values, double *reals);
