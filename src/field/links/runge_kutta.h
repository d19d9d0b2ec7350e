/* The Runge-Kutta schemes of the flow, and the choice of adaptive steps.
 *
 * Both schemes have Williamson's low-storage form. Stage i of a step h sets K <- a_i K + h F(V), and then
 * V <- exp(b_i K) V. So they keep one field besides the links, and stay in the group. */
#pragma once

#include <stdbool.h>

enum { MOST_STAGES = 5 };

struct runge_kutta {
    int stages;
    double a[MOST_STAGES], b[MOST_STAGES];
    /* The last stage's exponent and the one before, so weighted, make one for the whole step that is of
     * second order. A step's error is the distance of the two results. Zeros if there is no such estimate. */
    double embedded[2];
    double stable_below; /* of h times the rate at which a mode decays */
};

/* Luescher's for fixed steps, and that of Carpenter and Kennedy with five stages for adaptive ones. */
extern const struct runge_kutta third_order_scheme, fourth_order_scheme;

struct step_control {
    double tolerance;
    double largest; /* step that damps all modes well */
    double wanted;  /* the longest that is expected to meet the tolerance */
};

struct step_control step_control_begin(double tolerance, double stable_step);

/* The first of the fewest equal steps that cover `remaining`; exactly that, if one will do. */
double step_control_next(const struct step_control *control, double remaining, double longest);

/* Learns from a step, and says whether it may stand. */
bool step_control_judge(struct step_control *control, double step, double error);
