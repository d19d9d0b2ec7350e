#include "report/sequence.h"

#include "base/memory.h"
#include "job/name_number.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LISTED_GAP = 20 };

static int compare_longs(const void *one, const void *other) {
    long a = *(const long *)one, b = *(const long *)other;
    return (a > b) - (a < b);
}

static int compare_names(const void *one, const void *other) {
    const struct configuration *a = one, *b = other;
    return strverscmp(a->name, b->name);
}

static int compare_homes(const struct configuration *a, const struct configuration *b) {
    int order = strverscmp(a->folder, b->folder);
    return order ? order : strcmp(a->job, b->job);
}

static int compare_places(const void *one, const void *other) {
    const struct configuration *a = one, *b = other;
    int order = compare_homes(a, b);
    return order ? order : compare_longs(&a->number, &b->number);
}

size_t sequence_length(const struct configuration *configurations, size_t count) {
    size_t length = 1;
    while (length < count && compare_homes(configurations, configurations + length) == 0)
        length++;
    return length;
}

void sequence_sort(struct configuration *configurations, size_t count) {
    if (count > 0)
        qsort(configurations, count, sizeof *configurations, compare_places);
    for (size_t first = 0, length; first < count; first += length) {
        struct configuration *sequence = configurations + first;
        length = sequence_length(sequence, count - first);
        bool number_repeats = false;
        for (size_t i = 1; i < length; i++)
            number_repeats |= sequence[i].number == sequence[i - 1].number;
        if (number_repeats)
            qsort(sequence, length, sizeof *sequence, compare_names);
    }
}

/* The step in number from `a` to `b`; 0 unless their names differ in nothing else. */
static long step_between(const struct configuration *a, const struct configuration *b) {
    size_t a_digits, b_digits;
    const char *a_number = name_number(a->name, &a_digits), *b_number = name_number(b->name, &b_digits);
    bool alike = a_digits && b_digits && a_number - a->name == b_number - b->name &&
                 strncmp(a->name, b->name, (size_t)(a_number - a->name)) == 0 &&
                 strcmp(a_number + a_digits, b_number + b_digits) == 0;
    return alike && b->number > a->number ? b->number - a->number : 0;
}

/* Of equally common steps, the smallest; 0 if there is none. */
static long commonest_step(const struct configuration *configurations, size_t count) {
    long *steps = allocate(count, sizeof *steps), commonest = 0;
    for (size_t i = 1; i < count; i++)
        steps[i] = step_between(&configurations[i - 1], &configurations[i]);
    qsort(steps, count, sizeof *steps, compare_longs);
    for (size_t i = 1, run = 0, longest = 0; i < count; i++) {
        run = steps[i] == steps[i - 1] ? run + 1 : 1;
        if (steps[i] > 0 && run > longest) {
            commonest = steps[i];
            longest = run;
        }
    }
    free(steps);
    return commonest;
}

/* The path of `model` with a larger number, padded as its own is. */
static char *renumbered(const struct configuration *model, long increase) {
    size_t digits;
    const char *number = name_number(model->name, &digits);
    return text_format("%.*s%0*ld%s", (int)(number - model->path), model->path, (int)digits,
                       model->number + increase, number + digits);
}

void sequence_gaps(const struct configuration *configurations, size_t count, json_t *missing) {
    long spacing = commonest_step(configurations, count);
    for (size_t i = 1; spacing > 0 && i < count; i++) {
        const struct configuration *before = &configurations[i - 1];
        long step = step_between(before, before + 1), absent = step % spacing ? 0 : step / spacing - 1;
        bool listed = absent <= LONGEST_LISTED_GAP;
        for (long k = 1; k <= (listed ? absent : 1); k++) {
            char *path = renumbered(before, k * spacing), *last = renumbered(before, absent * spacing);
            json_array_append_new(missing, listed ? json_string(path) : json_sprintf("%s to %s", path, last));
            free(path);
            free(last);
        }
    }
}
