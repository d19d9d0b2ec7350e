/* smearctl diff: the largest difference between the numbers that two files store. */
#include "base/memory.h"
#include "base/paths.h"
#include "base/real_text.h"
#include "cli/field_scan.h"
#include "cli/inline_job.h"
#include "cli/options.h"
#include "io/position.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* The exit statuses of cmp. */
enum { EXIT_EQUAL, EXIT_DIFFERENT, EXIT_TROUBLE };

/* Of equal differences, the first counts. One that is not a number counts as infinite. */
struct difference {
    double size;
    int field;
    uint64_t site;
    size_t element;
};

static void compare_run(void *context, const struct site_run *run) {
    struct difference *largest = context;
    const double *a = run->numbers[0], *b = run->numbers[1];
    double size = 0;
    size_t where = 0;
    for (size_t i = 0; i < run->site_count * run->site_elements; i++) {
        double re = a[2 * i] - b[2 * i], im = a[2 * i + 1] - b[2 * i + 1];
        if (fabs(re) + fabs(im) <= size)
            continue;
        double modulus = isnan(re) || isnan(im) ? HUGE_VAL : hypot(re, im);
        if (modulus > size) {
            size = modulus;
            where = i;
        }
    }
    uint64_t site = run->first_site + where / run->site_elements;
#pragma omp critical(difference)
    if (size > largest->size || (size == largest->size && site < largest->site))
        *largest = (struct difference){size, largest->field, site, where % run->site_elements};
}

static bool comparable(const struct field_file *a, const struct field_file *b, struct failure *failure) {
    const int *x = a->lattice.extent, *y = b->lattice.extent;
    static const char *const kinds[] = {"a gauge field", "fermions", "eigenvectors"};
    if (a->kind != b->kind)
        return fail(failure, FAILURE_DATA, "one holds %s, and the other %s", kinds[MIN(a->kind, b->kind)],
                    kinds[MAX(a->kind, b->kind)]);
    if (a->eigenvector_count != b->eigenvector_count)
        return fail(failure, FAILURE_DATA, "they hold %d and %d vectors on each slice", a->eigenvector_count,
                    b->eigenvector_count);
    int per_slice = MAX(a->eigenvector_count, 1);
    if (memcmp(&a->lattice, &b->lattice, sizeof a->lattice) != 0)
        return fail(failure, FAILURE_DATA,
                    "one is %dx%dx%dx%d in SU(%d), and the other %dx%dx%dx%d in SU(%d)", x[0], x[1], x[2],
                    x[3] / per_slice, a->lattice.colors, y[0], y[1], y[2], y[3] / per_slice,
                    b->lattice.colors);
    if (a->field_count != b->field_count)
        return fail(failure, FAILURE_DATA, "they hold %d and %d fields", a->field_count, b->field_count);
    for (int i = 0; i < a->field_count; i++) {
        const struct encoding *one = &a->fields[i].encoding, *other = &b->fields[i].encoding;
        if (one->vectors != other->vectors || one->propagator != other->propagator)
            return fail(failure, FAILURE_DATA,
                        "field %d has another shape: %d and %d colour vectors at a site", i, one->vectors,
                        other->vectors);
    }
    return true;
}

/* Where the order of the links is a guess, only the header's plaquette proves it. */
static bool confirm_order(struct field_file *file, struct failure *failure) {
    if (!file->plaquette_advice)
        return true;
    struct inline_job job = {.stages = "<plaquette/>", .file = file};
    bool ok = inline_job_run(&job);
    json_decref(job.records);
    *failure = job.failure;
    return ok;
}

static bool compare(struct field_file *a, struct field_file *b, struct difference *largest,
                    struct failure *failure) {
    if (!comparable(a, b, failure))
        return fail_within(failure, "%s and %s cannot be compared", a->path, b->path);
    if (!confirm_order(a, failure) || !confirm_order(b, failure))
        return false;
    for (int field = 0; field < a->field_count; field++) {
        struct difference found = {.field = field};
        struct field_scan scan = {
            .file_count = 2, .field = field, .files = {a, b}, .visit = compare_run, .context = &found};
        if (!field_scan_run(&scan, failure))
            return false;
        if (found.size > largest->size)
            *largest = found;
    }
    return true;
}

static void print_place(const struct field_file *file, const struct difference *difference) {
    const struct encoding *encoding = &file->fields[difference->field].encoding;
    int at[DIRECTIONS], colors = file->lattice.colors;
    int column = (int)difference->element % colors, vector = (int)difference->element / colors;
    site_position(&file->lattice, difference->site, at);
    printf(" at (x, y, z, t) = (%d, %d, %d, %d), ", at[0], at[1], at[2],
           at[TIME] / MAX(file->eigenvector_count, 1));
    if (file->kind == FIELD_GAUGE)
        printf("%c link, row %d, column %d", "xyzt"[vector / colors], vector % colors, column);
    else if (file->kind == FIELD_EIGENVECTORS)
        printf("vector %d, colour %d", at[TIME] % file->eigenvector_count, column);
    else if (encoding->is_matrix)
        printf("row %d, column %d", vector, column);
    else if (encoding->propagator)
        printf("field %d, spins %d %d, colours %d %d", difference->field, vector / colors / encoding->spins,
               vector / colors % encoding->spins, vector % colors, column);
    else
        printf("field %d, vector %d, spin %d, colour %d", difference->field, vector / encoding->spins,
               vector % encoding->spins, column);
}

static int report(const struct field_file *file, const struct difference *largest, double tolerance) {
    bool equal = largest->size <= tolerance;
    printf("%s: largest difference %s", equal ? "equal" : "different", real_text(largest->size).text);
    if (largest->size > 0)
        print_place(file, largest);
    puts(isinf(largest->size) ? " (a number there is not finite)" : "");
    return equal ? EXIT_EQUAL : EXIT_DIFFERENT;
}

int command_diff(int argc, char **argv) {
    struct read_options read = {0};
    double tolerance = 1e-12;
    const struct command_option options[] = {
        {"tolerance", "X", option_real, &tolerance, "the largest difference that counts as equal (1e-12)", 0},
        OPTION_DIMS(&read),
        OPTION_INPUT_FORMAT(&read),
        OPTION_IGNORE_CHECKSUM(&read),
    };
    const struct syntax syntax = {
        "A B",
        2,
        2,
        "Prints the largest difference between the elements of two files of links, fermions or\n"
        "eigenvectors, and where it is. The formats may differ. Exit status: 0 equal, 1 different, 2 "
        "trouble.",
        "smearctl diff conf.100 conf.100.nersc --tolerance 1e-6",
        options,
        COUNT_OF(options)};
    const char **paths = parse_command_line(&syntax, argc, argv).text;

    struct failure failure = {0};
    if (is_standard_stream(paths[0]) && is_standard_stream(paths[1]))
        fail(&failure, FAILURE_USAGE, "only one of the files can be standard input");
    struct field_file *a = failure.kind ? NULL : field_file_open(paths[0], FIELD_ANY, &read, &failure);
    struct field_file *b = a ? field_file_open(paths[1], FIELD_ANY, &read, &failure) : NULL;
    struct difference largest = {0};
    int status = b && compare(a, b, &largest, &failure) ? report(a, &largest, tolerance) : EXIT_TROUBLE;
    field_file_close(a);
    field_file_close(b);
    exit_status_of(&failure);
    return status;
}
