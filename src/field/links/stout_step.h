/* The step U <- exp(Z) U of stout smearing, and of a stage of the flow:
 *
 *     Z = rho TA(C U^+) + memory_weight Z',  C = (5 - 2 epsilon) / 3 S - (1 - epsilon) / 12 R,
 *
 * with the staples S, the rectangles R, and the exponent Z' of the step before. It is one pass without
 * rectangles, two with them, and three for the Zeuthen flow (backend.h). */
#pragma once

#include "field/links/smearing.h"

/* The group of fields that holds Z'. */
enum { EXPONENT = 1 };

struct stout_step {
    unsigned links;
    double rho;
    double epsilon;     /* 1 is Wilson's action, and 0 Symanzik's */
    double time_weight; /* of the staples and rectangles that go out in time */
    bool is_zeuthen;    /* the force is smoothed along its own link */

    double memory_weight; /* Z' is read only if this is not 0 */
    bool remembers;       /* leaves Z for the next step, or else: */
    double embedded[2];   /* as in struct smear_pass */
};

int stout_pass_count(const struct stout_step *step);
struct smear_pass stout_pass(const struct stout_step *step, int part, const struct links *in,
                             const struct links *out);

/* Without its `limit`. */
struct form_factor stout_form_factor(const struct stout_step *step);
