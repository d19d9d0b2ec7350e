#include "job/columns.h"

#include "base/memory.h"
#include "base/text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char axes[] = "xyzt";

char *find_unquoted(char *line, const char *letters) {
    for (; *line && !strchr(letters, *line); line++) {
        char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
        if (closing)
            line = closing;
    }
    return line;
}

static char *unquoted(char *cell) {
    cell = text_trim(cell);
    size_t length = strlen(cell);
    if (length < 2 || cell[0] != '"' || cell[length - 1] != '"')
        return cell;
    cell[length - 1] = '\0';
    return text_trim(cell + 1);
}

static struct cells split_at(const char *line, char separator) {
    struct cells cells = {separator, 0, allocate(strlen(line) + 1, sizeof(char *)), text_copy(line)};
    const char single[] = {separator, '\0'};
    for (char *next = cells.storage; next;) {
        char *cell = next, *end = find_unquoted(cell, separator == ' ' ? BLANKS : single);
        next = *end ? end + 1 : NULL;
        *end = '\0';
        if (*cell || separator != ' ')
            cells.text[cells.count++] = unquoted(cell);
    }
    return cells;
}

struct cells cells_split(const char *line, char separator) {
    for (const char *choice = ";\t,"; !separator && *choice; choice++) {
        struct cells cells = split_at(line, *choice);
        size_t filled = 0;
        for (size_t i = 0; i < cells.count; i++)
            filled += *cells.text[i] != '\0';
        if (filled > 1)
            return cells;
        cells_free(&cells);
    }
    return separator ? split_at(line, separator) : split_at(line, ' ');
}

void cells_free(struct cells *cells) {
    free(cells->text);
    free(cells->storage);
}

static bool is_among(const char *word, size_t length, const char *const *words) {
    while (*words && (strlen(*words) != length || strncmp(word, *words, length) != 0))
        words++;
    return *words != NULL;
}

/* The direction that a word of lower-case letters and digits names, or -1. */
static int direction_of(const char *word) {
    static const char *const affixes[] = {"",    "0",        "i",     "s",          "src", "source",
                                          "pos", "position", "coord", "coordinate", NULL};
    static const char *const names[] = {"x", "y", "z", "t", "time", "timeslice", "tslice", NULL};
    for (size_t start = 0; word[start] && start <= strlen("coordinate"); start++)
        for (int i = 0; names[i] && is_among(word, start, affixes); i++) {
            size_t length = strlen(names[i]);
            if (strncmp(word + start, names[i], length) == 0 &&
                is_among(word + start + length, strlen(word + start + length), affixes))
                return i < DIRECTIONS ? i : DIRECTIONS - 1;
        }
    return -1;
}

/* Leaves the letters and digits, in lower case, and drops the unit of "x/a". */
static char *simplified(char *name) {
    char *to = name;
    for (const char *from = name; *from && strcmp(from, "/a") != 0; from++)
        if (isalnum((unsigned char)*from))
            *to++ = (char)tolower((unsigned char)*from);
    *to = '\0';
    return name;
}

static bool is_permutation(const char *letters) {
    return strlen(letters) == DIRECTIONS && strspn(axes, letters) == DIRECTIONS;
}

/* Spells the line with a letter of `axes` for each name and '.' for any other word, and searches that. */
static void find_list(const char *line, struct heading *heading) {
    static const char *const labels[] = {"columns",  "column",    "cols",        "fields",
                                         "format",   "order",     "source",      "sources",
                                         "position", "positions", "coordinates", NULL};
    char *copy = text_copy(line), *spelling = allocate(strlen(line) + 1, 1), *end = spelling;
    for (char *rest = copy; rest;) {
        const char *word = simplified(strsep(&rest, BLANKS ",;:=()[]"));
        int mu = direction_of(word);
        if (mu >= 0)
            *end++ = axes[mu];
        else if (is_permutation(word))
            end = stpcpy(end, word);
        else if (*word && (end > spelling || !is_among(word, strlen(word), labels)))
            *end++ = '.';
    }
    for (const char *start = spelling; end - start >= DIRECTIONS && !heading->lists_all; start++) {
        char four[DIRECTIONS + 1] = "";
        heading->lists_all = is_permutation(memcpy(four, start, DIRECTIONS));
        for (int mu = 0; heading->lists_all && mu < DIRECTIONS; mu++)
            heading->place[mu] = (int)(strchr(four, axes[mu]) - four);
    }
    heading->is_only_list = is_permutation(spelling);
    free(spelling);
    free(copy);
}

static void find_columns(const char *line, struct heading *heading) {
    struct cells cells = cells_split(line, 0);
    heading->separator = cells.separator;
    heading->cell_count = cells.count;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        heading->column[mu] = cells.count;
    for (size_t i = 0; i < cells.count; i++) {
        int mu = direction_of(simplified(cells.text[i]));
        if (mu >= 0 && heading->column[mu] < cells.count) {
            heading->named = 0;
            break;
        }
        if (mu >= 0) {
            heading->column[mu] = i;
            heading->named++;
        }
    }
    cells_free(&cells);
}

/* Blanks out what stands in brackets, unless it is the list of the coordinates. */
static void blank_units(char *line) {
    for (char *close; (line = strpbrk(line, "([")) && (close = strpbrk(line, ")]")); line = close + 1) {
        struct heading inside = {0};
        char *text = required(strndup(line, (size_t)(close - line)));
        find_list(text, &inside);
        free(text);
        if (!inside.lists_all)
            memset(line, ' ', (size_t)(close + 1 - line));
    }
}

struct heading heading_of(const char *line) {
    struct heading heading = {0};
    char *copy = text_copy(line);
    blank_units(copy);
    find_columns(copy, &heading);
    find_list(copy, &heading);
    free(copy);
    return heading;
}
