#include "report/gaps.h"

#include "base/memory.h"

enum { LONGEST_LISTED_GAP = 20 };

static int compare_longs(const void *one, const void *other) {
    long a = *(const long *)one, b = *(const long *)other;
    return (a > b) - (a < b);
}

/* Of equally common steps, the smallest. */
static long commonest_step(const struct configuration *members, size_t count) {
    long *steps = allocate(count, sizeof *steps), commonest = 0;
    for (size_t i = 1; i < count; i++)
        steps[i] = members[i].number - members[i - 1].number;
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

/* How many are absent between `before` and the next member. */
static long absent_after(const struct configuration *before, long spacing) {
    long step = before[1].number - before->number;
    return spacing == 0 || step == 0 || step % spacing ? 0 : step / spacing - 1;
}

long gaps_survey(struct configuration *members, size_t count) {
    long spacing = commonest_step(members, count);
    for (size_t i = count; i-- > 1;)
        members[i - 1].gapless_after =
            absent_after(&members[i - 1], spacing) ? 0 : members[i].gapless_after + 1;
    return spacing;
}

/* The path of `model` with a larger number, padded as its own is. */
static char *renumbered(const struct configuration *model, long increase) {
    const char *path = model->entry->path, *number = model->entry->name + model->digits.offset;
    return text_format("%.*s%0*ld%s", (int)(number - path), path, (int)model->digits.length,
                       model->number + increase, number + model->digits.length);
}

void gaps_list(const struct configuration *members, size_t count, long spacing, json_t *missing) {
    for (size_t i = 1; i < count; i++) {
        const struct configuration *before = &members[i - 1];
        long absent = absent_after(before, spacing);
        bool listed = absent <= LONGEST_LISTED_GAP;
        for (long k = 1; k <= (listed ? absent : 1); k++) {
            char *path = renumbered(before, k * spacing), *last = renumbered(before, absent * spacing);
            json_array_append_new(missing, listed ? json_string(path) : json_sprintf("%s to %s", path, last));
            free(path);
            free(last);
        }
    }
}
