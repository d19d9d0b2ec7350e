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

static struct row_cells split_at(const char *line, char separator) {
    struct row_cells cells = {separator, 0, allocate(strlen(line) + 1, sizeof(char *)), text_copy(line)};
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

struct row_cells cells_split(const char *line, char separator) {
    for (const char *choice = ";\t,"; !separator && *choice; choice++) {
        struct row_cells cells = split_at(line, *choice);
        size_t filled = 0;
        for (size_t i = 0; i < cells.count; i++)
            filled += *cells.text[i] != '\0';
        if (filled > 1)
            return cells;
        cells_free(&cells);
    }
    return separator ? split_at(line, separator) : split_at(line, ' ');
}

void cells_free(struct row_cells *cells) {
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
    struct row_cells cells = cells_split(line, 0);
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

static struct heading read_heading(const char *line) {
    struct heading heading = {0};
    find_columns(line, &heading);
    find_list(line, &heading);
    return heading;
}

enum { INDICES = DIRECTIONS + 1 };

/* The digit of a word such as "x1" or "n3", or -1. */
static int index_of(const char *word) {
    bool is_indexed = strlen(word) == 2 && strchr("xn", word[0]) && word[1] >= '0' && word[1] < '0' + INDICES;
    return is_indexed ? word[1] - '0' : -1;
}

/* A line's words, simplified. Each stands in `text` where it does in the line. */
struct heading_words {
    char *text;
    size_t count;
    struct word {
        size_t start, length;
    } * all;
    size_t place[INDICES]; /* of the word with each index, counted from 1; else 0 */
    bool has_number;
};

static struct heading_words words_of(const char *line) {
    struct heading_words words = {.text = text_copy(line),
                                  .all = allocate(strlen(line) + 1, sizeof *words.all)};
    for (char *rest = words.text; rest;) {
        char *word = strsep(&rest, BLANKS ",;:=\"");
        size_t length = strlen(word);
        if (!*simplified(word))
            continue;
        words.all[words.count++] = (struct word){(size_t)(word - words.text), length};
        words.has_number |= isdigit((unsigned char)*word) != 0;
        if (index_of(word) >= 0)
            words.place[index_of(word)] = words.count;
    }
    return words;
}

/* A word that only the second reading knows. Beside numbers, "Nt" is an extent. */
static int rarer_direction_of(const struct heading_words *words, const char *word) {
    const size_t *place = words->place;
    int index = index_of(word);
    if (index < 0)
        return strlen(word) == 2 && *word == 'n' && !words->has_number ? direction_of(word + 1) : -1;
    if (!place[1] || !place[2] || (place[0] && place[3]))
        return -1;
    int mu = place[0] ? index : index - 1;
    return mu < DIRECTIONS ? mu : -1;
}

/* Like "x0 x1 x2 x3", where time is first to some and last to others, or like "t i j k". */
static bool is_unclear(const struct heading_words *words) {
    const size_t *place = words->place;
    if (place[0] && place[1] && place[2] && place[3])
        return true;
    bool has_early_time = false, are_short = words->count == DIRECTIONS && !words->has_number;
    for (size_t i = 0; are_short && i < words->count; i++) {
        const char *word = words->text + words->all[i].start;
        bool is_time = direction_of(word) == TIME || rarer_direction_of(words, word) == TIME;
        has_early_time |= is_time && i < TIME;
        are_short = is_time || strlen(word) <= 2;
    }
    return are_short && has_early_time;
}

/* Makes "x_1_" of "x[1]", and blanks of other brackets. */
static void open_brackets(char *line) {
    for (char *at = line; (at = strpbrk(at, "()[]")); at++)
        if (strchr("([", *at) && isdigit((unsigned char)at[1]) && at[2] && strchr(")]", at[2]))
            at[0] = at[2] = '_';
        else
            *at = ' ';
}

/* The second reading, with the rarer names replaced by x, y, z and t. */
static struct heading read_respelled(char *line) {
    open_brackets(line);
    struct heading_words words = words_of(line);
    for (const struct word *word = words.all; word < words.all + words.count; word++) {
        int mu = rarer_direction_of(&words, words.text + word->start);
        if (mu >= 0)
            *(char *)memset(line + word->start, ' ', word->length) = axes[mu];
    }
    struct heading heading = read_heading(line);
    heading.is_unclear = !heading_names_all(&heading) && is_unclear(&words);
    free(words.all);
    free(words.text);
    return heading;
}

bool heading_names_all(const struct heading *heading) {
    return heading->named == DIRECTIONS || heading->lists_all;
}

struct heading heading_of(const char *line) {
    char *copy = text_copy(line), *without_units = text_copy(line);
    blank_units(without_units);
    struct heading heading = read_heading(without_units);
    char *const readings[] = {without_units, copy};
    for (size_t i = 0; i < COUNT_OF(readings) && !heading_names_all(&heading); i++) {
        struct heading second = read_respelled(readings[i]);
        heading.is_unclear |= second.is_unclear;
        if (heading_names_all(&second))
            heading = second;
    }
    free(without_units);
    free(copy);
    return heading;
}
