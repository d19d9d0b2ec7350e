#include "field/eigen/chebyshev.h"

#include <math.h>

double chebyshev_rate(double cut, double value) {
    return value > cut ? acosh(2 * value / cut - 1) : 0;
}

static int common_divisor(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Steps of about the golden angle spread any run of roots evenly. */
double complex chebyshev_turn(int degree, int n) {
    int stride = (int)lround(degree * (3 - sqrt(5)) / 2);
    while (common_divisor(degree, stride) != 1)
        stride++;
    return cexp((double complex)I * (2 * M_PI * (double)((long)n * stride % degree) / degree));
}

/* In x = 2 B / cut - 1, the roots are cosh(rate + 2 pi i n / d). */
struct linear_factor chebyshev_factor(double cut, double growth, double complex turn) {
    double complex root = (growth * turn + conj(turn) / growth) / 2;
    return (struct linear_factor){4 / (growth * cut), -2 * (1 + root) / growth};
}

double chebyshev_weight(struct chebyshev filter, double growth) {
    return 4 / (growth * filter.cut * (1 + pow(growth, -2.0 * filter.degree)));
}
