#include "report/table.h"

#include "base/memory.h"
#include "report/selection.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum column { EVENT, LABEL, STEP, WHERE, KEY, MEAN, ERROR, TAU_INT, COUNT, COLUMNS };

static const char *const headings[COLUMNS] = {"event", "label", "step",    "where", "key",
                                              "mean",  "error", "tau_int", "count"};

/* A new string for a terminal: on one line, and without control characters. */
static char *printable(const char *text) {
    char *copy = text_copy(*text ? text : "-");
    for (char *letter = copy; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            *letter = '?';
    return copy;
}

static void print_text(const char *before, const char *text) {
    char *shown = printable(text);
    printf("%s%s", before, shown);
    free(shown);
}

static char *value_text(const json_t *value, int digits) {
    if (json_is_number(value))
        return text_format("%.*g", digits, json_number_value(value));
    if (json_is_array(value))
        return required(
            json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION((size_t)digits)));
    return printable(json_is_string(value) ? json_string_value(value) : "");
}

/* The axes that have no column of their own, which stand before `key`: "source=0,source_step=50". */
static char *where_text(json_t *observable) {
    char *where = text_copy("");
    const char *key;
    json_t *value;
    json_object_foreach(observable, key, value) {
        if (strcmp(key, headings[KEY]) == 0)
            break;
        if (!strcmp(key, headings[EVENT]) || !strcmp(key, headings[LABEL]) || !strcmp(key, headings[STEP]))
            continue;
        char *shown = value_text(value, 12),
             *longer = text_format("%s%s%s=%s", where, *where ? "," : "", key, shown);
        free(shown);
        free(where);
        where = longer;
    }
    char *cell = printable(where);
    free(where);
    return cell;
}

static char *cell_text(json_t *observable, enum column column) {
    if (!observable)
        return text_copy(headings[column]);
    if (column == WHERE)
        return where_text(observable);
    return value_text(json_object_get(observable, headings[column]),
                      column == ERROR || column == TAU_INT ? 3 : 12);
}

static bool is_short(const json_t *observable) {
    return json_is_true(json_object_get(observable, "short"));
}

/* NULL stands for the headings. */
static void print_row(json_t *observable, const int *widths) {
    for (enum column column = 0; column < COLUMNS; column++) {
        char *cell = cell_text(observable, column);
        printf(column == COUNT ? "%*s" : "%-*s  ", widths[column], cell);
        free(cell);
    }
    fputs(is_short(observable) ? " *" : "", stdout);
    if (json_object_get(observable, "plateau_t"))
        printf("  (plateau at t=%lld)", record_count(observable, "plateau_t"));
    if (*record_text(observable, "reason"))
        printf("  (%s)", record_text(observable, "reason"));
    putchar('\n');
}

static void widen(int *widths, json_t *observable) {
    for (enum column column = 0; column < COLUMNS; column++) {
        char *cell = cell_text(observable, column);
        widths[column] = MAX(widths[column], (int)strlen(cell));
        free(cell);
    }
}

static void print_observables(struct averages *averages, bool with_headlines) {
    int widths[COLUMNS] = {0};
    bool any_short = false;
    widen(widths, NULL);
    for (size_t i = 0; i < averages_count(averages); i++) {
        json_t *observable = averages_describe(averages, i, false);
        widen(widths, observable);
        json_decref(observable);
    }
    print_row(NULL, widths);
    size_t headlines = 0, *order = with_headlines ? order_rows(averages, &headlines) : NULL;
    for (size_t i = 0; i < averages_count(averages); i++) {
        json_t *observable = averages_describe(averages, order ? order[i] : i, false);
        if (i > 0 && i == headlines)
            putchar('\n');
        print_row(observable, widths);
        any_short |= is_short(observable);
        json_decref(observable);
    }
    free(order);
    if (any_short)
        puts("* The history is short against its autocorrelation time; the true error may be larger.");
}

static void print_list(const char *heading, const json_t *values) {
    for (size_t i = 0; i < json_array_size(values); i++) {
        char *shown = value_text(json_array_get(values, i), 12);
        printf("%s%s%s", i ? ", " : heading, shown, i + 1 < json_array_size(values) ? "" : "\n");
        free(shown);
    }
}

static void print_heading(const json_t *ensemble) {
    const json_t *paths = json_object_get(ensemble, "configurations"),
                 *dims = json_object_get(ensemble, "dims");
    size_t count = json_array_size(paths);
    print_text("ensemble ", record_text(ensemble, "name"));
    print_text(", job ", record_text(ensemble, "fingerprint"));
    for (size_t mu = 0; mu < json_array_size(dims); mu++)
        printf("%s%lld", mu ? "x" : ", ", json_integer_value(json_array_get(dims, mu)));
    if (json_is_integer(json_object_get(ensemble, "colors")))
        printf(" SU(%lld)", json_integer_value(json_object_get(ensemble, "colors")));
    printf(": %zu configuration%s", count, count == 1 ? "" : "s");
    if (count > 0)
        print_text(", ", basename(json_string_value(json_array_get(paths, 0))));
    if (count > 1)
        print_text(" to ", basename(json_string_value(json_array_get(paths, count - 1))));
    putchar('\n');
}

static void print_chains(const json_t *chains) {
    for (size_t i = 0; i < json_array_size(chains); i++) {
        const json_t *chain = json_array_get(chains, i);
        if (json_array_size(chains) > 1) {
            print_text("chain ", record_text(chain, "name"));
            printf(": %lld\n", record_count(chain, "count"));
        }
        print_list("also logged in ", json_object_get(chain, "other_directories"));
        if (json_is_true(json_object_get(chain, "shares_path"))) {
            print_text("kept apart: the path also led to another folder; if that held the same ensemble, "
                       "give --replicas '",
                       record_text(chain, "name"));
            puts("'");
        }
    }
}

static void print_ensemble(const json_t *ensemble, struct averages *averages, bool with_headlines) {
    print_heading(ensemble);
    print_chains(json_object_get(ensemble, "chains"));
    if (record_count(ensemble, "left_out") > 0)
        printf("left out by --skip: %lld\n", record_count(ensemble, "left_out"));
    if (averages_count(averages) > 0)
        print_observables(averages, with_headlines);
    const json_t *failed = json_object_get(ensemble, "failed");
    for (size_t i = 0; i < json_array_size(failed); i++) {
        print_text("failed: ", record_text(json_array_get(failed, i), "config"));
        print_text(" (", record_text(json_array_get(failed, i), "error"));
        puts(")");
    }
    print_list("missing: ", json_object_get(ensemble, "missing"));
    print_list("repeated, and counted once: ", json_object_get(ensemble, "repeated"));
    print_list("replaced, and counted as it is now: ", json_object_get(ensemble, "replaced"));
    print_list("checksum ignored, and counted: ", json_object_get(ensemble, "checksum_ignored"));
}

static void print_unfinished(const json_t *job) {
    json_int_t listed = json_integer_value(json_object_get(job, "listed"));
    print_text("unfinished: job ", record_text(job, "fingerprint"));
    printf(" was given %lld configurations", listed);
    if (*record_text(job, "config"))
        print_text(" such as ", record_text(job, "config"));
    print_text(" in ", record_text(job, "directory"));
    printf(", of which %lld are missing from these logs\n",
           listed - json_integer_value(json_object_get(job, "logged")));
    print_list("  no log of shard ", json_object_get(job, "missing_shards"));
}

static void print_ambiguous(const json_t *block) {
    print_text("ambiguous, and left out: ", record_text(block, "config"));
    print_text(" (", record_text(block, "status"));
    print_text(") in ", record_text(block, "log"));
    if (json_array_size(json_object_get(block, "directories")) > 0)
        print_list(" is of one of ", json_object_get(block, "directories"));
    else
        puts(" is of one of many folders");
}

/* Whether two ensembles of one job and lattice, but of different names, lie in one folder. */
static bool are_siblings(const json_t *one, const json_t *other) {
    static const char *const keys[] = {"directory", "fingerprint", "dims", "colors"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!json_equal(json_object_get(one, keys[i]), json_object_get(other, keys[i])))
            return false;
    return json_is_array(json_object_get(one, "dims")) &&
           !json_equal(json_object_get(one, "name"), json_object_get(other, "name"));
}

void table_print(const struct summary *summary, bool with_headlines) {
    const struct ensemble_summary *ensembles = summary->ensembles;
    const json_t *unfinished = json_object_get(summary->faults, "unfinished"),
                 *ambiguous = json_object_get(summary->faults, "ambiguous");
    bool any_siblings = false;
    for (size_t i = 0; i < summary->count; i++) {
        if (i > 0) {
            putchar('\n');
            any_siblings |= are_siblings(ensembles[i - 1].facts, ensembles[i].facts);
        }
        print_ensemble(ensembles[i].facts, ensembles[i].averages, with_headlines);
    }
    if (any_siblings)
        puts(
            "\nChains of different names are kept apart; --replicas PATTERN averages those of one ensemble.");
    for (size_t i = 0; i < json_array_size(ambiguous); i++)
        print_ambiguous(json_array_get(ambiguous, i));
    for (size_t i = 0; i < json_array_size(unfinished); i++)
        print_unfinished(json_array_get(unfinished, i));
    const char *log;
    json_t *lines;
    json_object_foreach(json_object_get(summary->faults, "lost_lines"), log, lines) {
        print_text("ignored: in ", log);
        printf(", %lld line(s) outside any finished block\n", json_integer_value(lines));
    }
}
