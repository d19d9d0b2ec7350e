/* What one step of smearing does to a plane wave on links near 1.
 *
 * With s_mu = 4 sin^2(k_mu / 2), every link smearing subtracts from A_mu the sum over nu of
 * w (s_nu A_mu - sqrt(s_mu s_nu) A_nu). The plane of mu and nu, with the other axes rho and sigma, has
 *
 *     w = weight (1 + within (s_mu + s_nu) + across (s_rho + s_sigma) + across_both s_rho s_sigma).
 *
 * If s is the same on some axes and 0 on the others, all steps have the same eigenvectors, so their factors
 * multiply. The modes here are such waves, in every polarisation. They include the corners of the Brillouin
 * zone. A Wuppertal step has the factors of a spatial step with weight = b / (a + 6 b). */
#pragma once

#include "field/action.h"

enum { MODE_KINDS = 15, MODES_OF_A_KIND = 12, MODES = MODE_KINDS * MODES_OF_A_KIND };

/* A step that overshoots a mode, with a factor below -1, still smooths thermalised links if the factor is
 * at least -`factor`, and the steps before have amplified the mode by at most `growth`. */
struct overshoot {
    double factor, growth;
};

struct form_factor {
    unsigned links, planes;
    double weight, within, across, across_both;
    double time_excess; /* the time axis counts 1 + this many times */
    bool is_zeuthen;    /* A_mu changes by 1 - s_mu / 12 times as much */
    bool runge_kutta;   /* the factor is 1 - x + x^2 / 2 - x^3 / 6, in place of 1 - x */
    struct overshoot harmless;
    double momentum[SPACE_DIRECTIONS]; /* of a Wuppertal step, whose modes it shifts */
    int stride;                        /* likewise */
    char limit[160];                   /* the stable range in the user's terms, as a sentence's end */
};

/* Gives the stage a copy, by which the plan judges it. */
void form_factor_declare(struct stage *stage, const struct form_factor *form);

void form_factor_values(const struct form_factor *form, double factors[MODES]);

/* The largest `weight` at which no mode grows; 0 if some mode grows at any positive weight. */
double largest_stable_weight(const struct form_factor *form);
