/* Compensated sums. A sum is the unevaluated pair high + low, and every addition keeps its rounding
 * error (Knuth's two-sum), so the result is as good as one computed in twice the precision. */
#pragma once

#include "base/lattice.h"

struct sum {
    double high, low;
};

PORTABLE struct sum sum_join(struct sum a, struct sum b) {
    double high = a.high + b.high;
    double from_b = high - a.high;
    struct sum both = {high, (a.high - (high - from_b)) + (b.high - from_b) + (a.low + b.low)};
    return both;
}

PORTABLE struct sum sum_add(struct sum sum, double term) {
    struct sum single = {term, 0};
    return sum_join(sum, single);
}

PORTABLE double sum_value(struct sum sum) {
    return sum.high + sum.low;
}
