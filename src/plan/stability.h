/* Refusing smearing that roughens.
 *
 * A chain is the smearing that leads to one field: to the links, or to a source. The growth of a mode is the
 * product of the chain's form factors (field/links/form_factor.h), in modulus. A step is unstable if it
 * raises a growth above 1, other than by a harmless overshoot. That is forgiven if the growth is moderate,
 * and later steps damp it again before the field is used or the chain ends. */
#pragma once

#include "plan/plan.h"

/* Of the unrolled steps, in a time proportional to their number. */
bool plan_check_stability(const struct plan *plan, struct failure *failure);
