#include "log/log_format.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define LAST_ROW "c\tdone\tNA\tNA\tNA\tstatus\tNA\tNA\tNA\tNA\tNA\tNA\tNA\tok\n"

/* Takes `record` and `series`, which may be NULL. */
static void assert_rows(json_t *record, json_t *series, const char *expected) {
    json_t *block = json_pack("[o{ss ss ss so*}]", record, "event", "done", "config", "c", "status", "ok",
                              "series", series);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    tsv_syntax.print(stream, block);
    fclose(stream);
    assert_string_equal(text, expected);
    free(text);
    json_decref(block);
}

static void axes_without_a_column_go_into_the_key(void **state) {
    (void)state;
    assert_rows(json_pack("{ss ss si si s[ii] si s[ff]}", "event", "new", "config", "c", "r", 2, "dx", 1, "p",
                          0, 1, "t", 7, "list", 0.1, 0.2),
                json_pack("{s{s[sss]}}", "new", "axes", "r", "dx", "p"),
                "c\tnew\tNA\tNA\tNA\tt[dx=1,p=[0,1]]\t7\tNA\tNA\tNA\t2\tNA\tNA\tNA\n"
                "c\tnew\tNA\tNA\tNA\tlist[dx=1,p=[0,1]].0\t0.1\tNA\tNA\tNA\t2\tNA\tNA\tNA\n"
                "c\tnew\tNA\tNA\tNA\tlist[dx=1,p=[0,1]].1\t0.2\tNA\tNA\tNA\t2\tNA\tNA\tNA\n" LAST_ROW);
}

static void a_constant_is_a_row_with_or_without_series(void **state) {
    (void)state;
    json_t *series[] = {NULL, json_pack("{s{s[s]s[s]}}", "profile", "axes", "r2", "constants", "sites")};
    for (int i = 0; i < 2; i++)
        assert_rows(json_pack("{ss ss si si}", "event", "profile", "config", "c", "r2", 1, "sites", 6),
                    series[i], "c\tprofile\tNA\tNA\tNA\tsites\t6\tNA\tNA\tNA\tNA\tNA\t1\tNA\n" LAST_ROW);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(axes_without_a_column_go_into_the_key),
        cmocka_unit_test(a_constant_is_a_row_with_or_without_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
