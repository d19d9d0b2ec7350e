#include "stage/positions.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "stage/numbers.h"
#include "stage/spelling.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POSITIONS = 1000000, MAX_FILE_MIB = 128 };

static bool only(const char *text, const char *letters) {
    return text[strspn(text, letters)] == '\0';
}

/* Coordinates are read as reals because numpy.savetxt writes 8 as 8.000000000000000000e+00. */
static bool append(struct positions *positions, const char *text, int coordinates, struct failure *failure) {
    double values[DIRECTIONS] = {0};
    if (!numbers_parse(text, coordinates, values + DIRECTIONS - coordinates, failure))
        return false;
    if (positions->count == MAX_POSITIONS)
        return fail(failure, FAILURE_USAGE, "over the limit of %d positions; split the list", MAX_POSITIONS);
    if ((positions->count & (positions->count + 1)) == 0)
        positions->at = reallocate(positions->at, 2 * positions->count + 1, sizeof *positions->at);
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

/* A spreadsheet's heading. One with another order of columns is no heading to us, and is refused. */
static bool is_heading(const char *line) {
    const char *expected = "xyzt";
    for (; *line; line++)
        if (!strchr(BLANKS ",\"", *line) && (!*expected || tolower((unsigned char)*line) != *expected++))
            return false;
    return !*expected;
}

/* Drops the comment, and blanks out what else may stand between coordinates: a spreadsheet's ';', its quotes
 * unless they hold a comma, and a no-break space. */
static void clean_line(char *line) {
    line[strcspn(line, "#")] = '\0';
    blank_no_break_spaces(line);
    for (; *line; line++) {
        char *closing = *line == '"' ? strpbrk(line + 1, "\",") : NULL;
        if (closing && *closing == '"')
            *line = *closing = ' ';
        else if (*line == ';')
            *line = ' ';
    }
}

static bool read_line(void *positions, char *line, struct failure *failure) {
    struct failure cause = {0};
    clean_line(line);
    return only(line, BLANKS ",") || is_heading(line) || append(positions, line, DIRECTIONS, &cause) ||
           fail(failure, FAILURE_DATA,
                "\"%.100s\": %s (each line holds one position \"x y z t\"; '#' starts a comment)", line,
                cause.message);
}

bool positions_read(const char *path, struct positions *positions, struct failure *failure) {
    *positions = (struct positions){0};
    bool valid = text_file_lines(path, MAX_FILE_MIB, read_line, positions, failure) &&
                 (positions->count ||
                  fail(failure, FAILURE_DATA, "%s holds no positions; write \"x y z t\" on each line", path));
    return valid || discard(positions);
}
