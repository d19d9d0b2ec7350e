#include "field/series.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* Three slices, of two sums each. */
static const struct sum terms[] = {{1, 0}, {10, 0}, {5, 0}, {20, 0}, {2, 0}, {30, 0}};

static void assert_row(const struct totals *totals, const struct series *series, size_t row, double first,
                       double second) {
    assert_true(series_value(totals, series, row, 0) == first &&
                series_value(totals, series, row, 1) == second);
}

static void sums_folds_and_maximises(void **state) {
    (void)state;
    const struct series folded = {.rows = 2, .width = 2},
                        largest = {.first = 4, .rows = 1, .width = 2, .is_maximum = true},
                        by_slice = {.first = 6, .rows = 3, .width = 2, .is_by_slice = true};
    struct totals totals = totals_create(12, false);
    series_add(&totals, &folded, 1, terms, 3);
    series_add(&totals, &largest, 0, terms, 3);
    series_add(&totals, &by_slice, 2, terms, 3);
    assert_row(&totals, &folded, 0, 0, 0);
    assert_row(&totals, &folded, 1, 8, 60);
    assert_row(&totals, &largest, 0, 5, 30);
    assert_row(&totals, &by_slice, 2, 1, 10);
    assert_row(&totals, &by_slice, 0, 5, 20);
    totals_destroy(&totals);
}

static void deferred_terms_wait_for_their_turn(void **state) {
    (void)state;
    const struct series series = {.rows = 1, .width = 2};
    struct totals totals = totals_create(2, true);
    series_add(&totals, &series, 0, terms, 3);
    assert_row(&totals, &series, 0, 0, 0);
    totals_settle(&totals);
    totals_settle(&totals);
    assert_row(&totals, &series, 0, 8, 60);
    totals_destroy(&totals);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_folds_and_maximises),
        cmocka_unit_test(deferred_terms_wait_for_their_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
