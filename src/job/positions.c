#include "job/positions.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "job/numbers.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POSITIONS = 1000000 };

static bool only(const char *text, const char *letters) {
    return text[strspn(text, letters)] == '\0';
}

bool positions_add(struct positions *positions, const double *values, struct failure *failure) {
    if (positions->count == MAX_POSITIONS)
        return fail(failure, FAILURE_USAGE, "over the limit of %d positions; split the list", MAX_POSITIONS);
    positions->at = grown(positions->at, positions->count, sizeof *positions->at);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        bool outside = values[mu] < 0 || values[mu] > INT_MAX;
        if (outside || values[mu] != floor(values[mu]))
            return fail(failure, FAILURE_USAGE, "%c = %.15g is %s; coordinates are whole numbers from 0",
                        "xyzt"[mu], values[mu], outside ? "outside the lattice" : "between sites");
        positions->at[positions->count][mu] = (int)values[mu];
    }
    positions->count++;
    return true;
}

static bool append(struct positions *positions, const char *text, int coordinates, struct failure *failure) {
    double values[DIRECTIONS] = {0};
    return numbers_parse(text, coordinates, values + DIRECTIONS - coordinates, failure) &&
           positions_add(positions, values, failure);
}

static bool discard(struct positions *positions) {
    free(positions->at);
    *positions = (struct positions){0};
    return false;
}

bool positions_parse(const char *text, int coordinates, struct positions *positions,
                     struct failure *failure) {
    const char *form = coordinates == 1 ? "times separated by ';'" : "positions \"x y z t\" separated by ';'";
    *positions = (struct positions){0};
    char *copy = text_copy(text);
    bool valid = true;
    for (char *rest = copy; valid && rest;) {
        char *item = strsep(&rest, ";");
        struct failure cause = {0};
        valid = only(item, BLANKS) || append(positions, item, coordinates, &cause) ||
                fail(failure, FAILURE_USAGE, "\"%.100s\": %s (the list holds %s)",
                     item + strspn(item, BLANKS), cause.message, form);
    }
    free(copy);
    return (valid &&
            (positions->count || fail(failure, FAILURE_USAGE, "the list is empty; give %s", form))) ||
           discard(positions);
}
