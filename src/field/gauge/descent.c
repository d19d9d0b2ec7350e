#include "field/gauge/descent.h"

#include <math.h>

/* The sine wave turns by one radian when the matrices turn by this much. Convergence is alike from 0.3
 * to 1.2. */
static const double turn_per_radian = 0.5;

void descent_turn(struct descent *descent, double product, double by_earlier, double by_direction) {
    double beta = descent->product > 0 ? fmax((product - by_earlier) / descent->product, 0) : 0;
    descent->beta = product + beta * by_direction > 0 ? beta : 0;
    descent->slope = product + descent->beta * by_direction;
    descent->product = product;
}

void descent_stride(struct descent *descent, double curvature, double amplitude2) {
    double frequency = sqrt(amplitude2) / turn_per_radian;
    descent->step = frequency > 0 ? atan2(descent->slope * frequency, curvature) / frequency : 0;
}
