#include "field/links/runge_kutta.h"

#include <math.h>

const struct runge_kutta third_order_scheme = {.stages = 3,
                                               .a = {0, -17. / 32, -32. / 27},
                                               .b = {1. / 4, 8. / 9, 3. / 4},
                                               .stable_below = 2.5127453266183286};

const struct runge_kutta fourth_order_scheme = {
    .stages = 5,
    .a = {0, -567301805773. / 1357537059087, -2404267990393. / 2016746695238, -3550918686646. / 2091501179385,
          -1275806237668. / 842570457699},
    .b = {1432997174477. / 9575080441755, 5161836677717. / 13612068292357, 1720146321549. / 2090206949498,
          3134564353537. / 4481467310338, 2277821191437. / 14882151754819},
    .embedded = {-2.2340255730206087, 3.25331251510713},
    .stable_below = 4.656};

/* Steps keep somewhat below the stable one, and aim below the tolerance, so that few are taken twice. From
 * one to the next they change within these factors. */
static const double safety = 0.95, least_factor = 0.2, most_factor = 2;

struct step_control step_control_begin(double tolerance, double stable_step) {
    /* Thermalised links bear about this at first. */
    return (struct step_control){tolerance, safety * stable_step,
                                 stable_step * fmin(1, 1.3 * cbrt(tolerance))};
}

double step_control_next(const struct step_control *control, double remaining, double longest) {
    return remaining / ceil(remaining / fmin(fmin(control->wanted, control->largest), longest));
}

bool step_control_judge(struct step_control *control, double step, double error) {
    double factor = safety * cbrt(control->tolerance / error);
    control->wanted = step * fmin(fmax(factor, least_factor), most_factor);
    return error <= control->tolerance;
}
