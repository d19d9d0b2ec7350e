/* t0 and w0 of an ensemble: where its mean curve of t^2 E, or of t d/dt (t^2 E), reaches the reference.
 *
 * If every step is logged, that is the flow's own interpolation of the mean curve. If not, the logged points
 * are too far apart for it. Each member's curve is then pinned to the crossing in its `scale` record, which
 * comes from every step, and the logged points give only its slope from there to the ensemble's crossing.
 * Those of an adaptive flow do so by a polynomial, as in the flow itself, if they are close enough. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct flow_curves {
    size_t points, members;
    double *times;      /* ascending; the first is 0 only if the flow began there */
    const double **t2e; /* by point and member; NaN where a member has none */
    bool has_every_step, adapts;
};

/* Returns t0 or w0, or NaN. `own` has each member's, or NaN. `responses` gets the linear response of the
 * result to each member's deviation from the mean curve; their error is the result's. */
double ensemble_scale(const struct flow_curves *curves, bool is_w0, double reference, const double *own,
                      double *responses);
