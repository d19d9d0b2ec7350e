#include "report/autocorrelation.h"

#include "base/memory.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CHAIN_LENGTH = 2000, CHAINS = 200 };

static void assert_near(double value, double expected, double relative) {
    if (!(fabs(value - expected) <= relative * fabs(expected)))
        fail_msg("%.17g is not within %g of %.17g", value, relative, expected);
}

/* x <- memory x + noise, with unit variance: tau_int is (1 + memory) / (2 (1 - memory)). */
static void fill_chain(double *chain, double memory, unsigned short seed[3]) {
    double x = 0;
    for (int i = -200; i < CHAIN_LENGTH; i++) {
        x = memory * x + sqrt(12 * (1 - memory * memory)) * (erand48(seed) - 0.5);
        chain[i < 0 ? 0 : i] = x;
    }
}

static void recovers_known_errors_without_bias(void **state) {
    (void)state;
    static const double memories[] = {0, 0.5, 0.9};
    unsigned short seed[3] = {1, 2, 3};
    double chain[CHAIN_LENGTH];
    for (size_t m = 0; m < COUNT_OF(memories); m++) {
        double tau_int = (1 + memories[m]) / (2 * (1 - memories[m])), errors = 0, taus = 0;
        for (int i = 0; i < CHAINS; i++) {
            fill_chain(chain, memories[m], seed);
            struct average average = average_of(chain, CHAIN_LENGTH);
            errors += average.error;
            taus += average.tau_int;
        }
        assert_near(errors / CHAINS, sqrt(2 * tau_int / CHAIN_LENGTH), 0.03);
        assert_near(taus / CHAINS, tau_int, 0.06);
    }
}

static void never_undercuts_independent_values(void **state) {
    (void)state;
    struct average average = average_of((double[]){1, 3, 1, 3}, 4);
    assert_near(average.mean, 2, 0);
    assert_near(average.error, sqrt(1. / 3), 1e-15);
    assert_true(average.short_history);
}

static void takes_any_magnitude(void **state) {
    (void)state;
    assert_near(average_of((double[]){1e200, 3e200}, 2).error, 1e200, 1e-15);
    assert_near(average_of((double[]){1e-200, 3e-200}, 2).error, 1e-200, 1e-15);
}

static void takes_degenerate_histories(void **state) {
    (void)state;
    struct average constant = average_of((double[]){0.1, 0.1, 0.1}, 3);
    assert_near(constant.mean, 0.1, 0);
    assert_near(constant.error, 0, 0);
    struct average single = average_of((double[]){nan(""), 7}, 2);
    assert_int_equal(single.count, 1);
    assert_near(single.mean, 7, 0);
    assert_true(isnan(single.error));
    assert_true(isnan(average_of((double[]){nan("")}, 1).mean));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_known_errors_without_bias),
        cmocka_unit_test(never_undercuts_independent_values),
        cmocka_unit_test(takes_any_magnitude),
        cmocka_unit_test(takes_degenerate_histories),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
