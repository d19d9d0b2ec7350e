/* Whether a line of words is a heading shows only at the next row of numbers, which must have as many cells.
 * Such lines are held back until then. */
#include "job/positions.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "job/columns.h"
#include "job/numbers.h"
#include "job/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FILE_MIB = 128, MAX_WAITING_LINES = 1000 };

/* Where the coordinates stand in a row. */
struct table_layout {
    char separator; /* 0 if a row is four numbers and no more */
    size_t cell_count;
    size_t column[DIRECTIONS];
};

/* A title, a heading, or a comment that names coordinates. */
struct waiting_line {
    char *text;
    long number;
    bool is_comment;
    struct heading heading;
};

struct position_reader {
    const char *path;
    struct positions *positions;
    struct table_layout layout;
    struct waiting_line *waiting;
    size_t waiting_count;
    bool awaits_row; /* one of them names all coordinates */
};

static bool refuse(const struct position_reader *reader, long number, const char *line, const char *cause,
                   struct failure *failure) {
    return fail(failure, FAILURE_DATA,
                "%s:%ld: \"%.100s\": %s (each line holds one position \"x y z t\", unless a heading such as "
                "\"id t x y z\" names all its columns; '#' starts a comment)",
                reader->path, number, line + strspn(line, BLANKS), cause);
}

/* Besides blanks and commas, a spreadsheet's ';' may stand between them, and its quotes unless they hold a
 * comma. */
static bool parse_four_numbers(const char *line, double *values, struct failure *failure) {
    char *copy = text_copy(line);
    for (char *next = copy; *next; next++) {
        char *closing = *next == '"' ? strpbrk(next + 1, "\",") : NULL;
        if (closing && *closing == '"')
            *next = *closing = ' ';
        else if (*next == ';')
            *next = ' ';
    }
    bool valid = numbers_parse(copy, DIRECTIONS, values, failure);
    free(copy);
    return valid;
}

/* A heading need not have the separator of its rows. */
static struct row_cells cells_under(const char *row, char separator, size_t count) {
    struct row_cells cells = cells_split(row, separator);
    if (cells.count == count)
        return cells;
    cells_free(&cells);
    return cells_split(row, 0);
}

static bool is_summary(const char *first_cell) {
    static const char *const words[] = {"total", "totals", "sum", "mean", "average"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(first_cell, words[i]) == 0)
            return true;
    return false;
}

static bool parse_row(const struct table_layout *layout, const char *row, double *values,
                      struct failure *failure) {
    if (!layout->separator) {
        double listed[DIRECTIONS] = {0};
        bool valid = parse_four_numbers(row, listed, failure);
        for (int mu = 0; mu < DIRECTIONS; mu++)
            values[mu] = listed[layout->column[mu]];
        return valid;
    }
    struct row_cells cells = cells_under(row, layout->separator, layout->cell_count);
    bool valid = cells.count == layout->cell_count ||
                 fail(failure, FAILURE_DATA, "the heading has %zu columns, and this line %zu",
                      layout->cell_count, cells.count);
    if (valid && is_summary(cells.text[0]))
        valid = fail(failure, FAILURE_DATA, "this sums up the table; remove it");
    for (int mu = 0; valid && mu < DIRECTIONS; mu++)
        valid = numbers_parse(cells.text[layout->column[mu]], 1, &values[mu], failure) ||
                fail_within(failure, "%c", "xyzt"[mu]);
    cells_free(&cells);
    return valid;
}

static bool is_as_wide(const struct heading *heading, const char *row) {
    struct row_cells cells = cells_under(row, heading->separator, heading->cell_count);
    bool same = cells.count == heading->cell_count;
    cells_free(&cells);
    return same;
}

/* Takes the layout of a line that is the heading of `row`. */
static bool adopt(const struct heading *heading, const char *row, struct table_layout *layout) {
    bool has_more = heading->cell_count > DIRECTIONS;
    if (heading->named == DIRECTIONS && (!has_more || is_as_wide(heading, row))) {
        *layout = (struct table_layout){.cell_count = heading->cell_count};
        if (has_more)
            layout->separator = heading->separator;
        memcpy(layout->column, heading->column, sizeof layout->column);
        return true;
    }
    if (!heading->is_only_list)
        return false;
    layout->separator = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        layout->column[mu] = (size_t)heading->place[mu];
    return true;
}

/* Whether a line that is no heading still has the coordinates in another order than the layout. */
static bool contradicts(const struct heading *heading, const char *row, const struct table_layout *layout) {
    bool lacks_one_name = heading->named == DIRECTIONS - 1 && is_as_wide(heading, row), differs = false;
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (lacks_one_name && heading->column[mu] < heading->cell_count)
            differs |= heading->column[mu] != layout->column[mu];
        for (int nu = 0; nu < mu; nu++) {
            bool is_before = layout->column[nu] < layout->column[mu];
            if (heading->lists_all)
                differs |= (heading->place[nu] < heading->place[mu]) != is_before;
            else if (heading->named == DIRECTIONS)
                differs |= (heading->column[nu] < heading->column[mu]) != is_before;
        }
    }
    return differs;
}

static bool has_digit(const char *text) {
    return strpbrk(text, "0123456789") != NULL;
}

/* Whether there is a letter, of any script, that no number has. */
static bool has_word(const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        if (!isascii(*next) || (isalpha(*next) && tolower(*next) != 'e'))
            return true;
    return false;
}

/* With three numbers it may be a mistyped row. */
static bool has_many_numbers(const char *line) {
    struct row_cells cells = cells_split(line, 0);
    int count = 0;
    for (size_t i = 0; i < cells.count; i++)
        count += numbers_parse(cells.text[i], 1, &(double){0}, &(struct failure){0});
    cells_free(&cells);
    return count >= DIRECTIONS - 1;
}

static bool refuse_as_row(const struct position_reader *reader, const struct waiting_line *line,
                          struct failure *failure) {
    struct failure cause = {0};
    parse_row(&reader->layout, line->text, (double[DIRECTIONS]){0}, &cause);
    return refuse(reader, line->number, line->text, cause.kind ? cause.message : "this is no title", failure);
}

/* Whether a line that is not the heading of `row` may be passed over. */
static bool check_passed_over(const struct position_reader *reader, const struct waiting_line *line,
                              const char *row, struct failure *failure) {
    const struct heading *heading = &line->heading;
    if (contradicts(heading, row, &reader->layout))
        return refuse(
            reader, line->number, line->text,
            "this has the coordinates in an order of its own, but is no heading of the columns below; "
            "write one",
            failure);
    if (heading->is_unclear)
        return refuse(reader, line->number, line->text,
                      "this leaves the order open: a heading must name x, y, z and t once each", failure);
    if (line->is_comment)
        return true;
    if (heading->named == DIRECTIONS && heading->separator != ' ' && heading->cell_count > DIRECTIONS)
        return refuse(reader, line->number, line->text, "the next line has another number of columns",
                      failure);
    if (has_many_numbers(line->text) || (has_digit(line->text) && !has_word(line->text)))
        return refuse_as_row(reader, line, failure);
    struct row_cells cells = cells_split(row, 0);
    bool is_like_row =
        cells.count == heading->cell_count && (cells.separator == ' ' || heading->separator != ' ');
    cells_free(&cells);
    return !is_like_row || !has_word(line->text) ||
           refuse(reader, line->number, line->text,
                  "as a heading this must name x, y, z and t once each, and as a title it needs a '#'",
                  failure);
}

static void drop_waiting(struct position_reader *reader) {
    while (reader->waiting_count > 0)
        free(reader->waiting[--reader->waiting_count].text);
    reader->awaits_row = false;
}

/* The last heading counts, and a comment only if there is no other. Above a plain one anything may stand. */
static bool settle_waiting(struct position_reader *reader, const char *row, struct failure *failure) {
    const struct waiting_line *chosen = NULL, *end = reader->waiting + reader->waiting_count;
    for (const struct waiting_line *line = reader->waiting; line < end; line++)
        if ((!line->is_comment || !chosen || chosen->is_comment) &&
            adopt(&line->heading, row, &reader->layout))
            chosen = line;
    bool is_plain = chosen && !chosen->is_comment, valid = true;
    for (const struct waiting_line *line = is_plain ? chosen : reader->waiting; valid && line < end; line++)
        if (line != chosen && !(chosen && line->is_comment))
            valid = chosen && line > chosen && has_digit(line->text)
                        ? refuse_as_row(reader, line, failure)
                        : check_passed_over(reader, line, row, failure);
    drop_waiting(reader);
    return valid;
}

static bool add_waiting(struct position_reader *reader, struct waiting_line line, struct failure *failure) {
    if (reader->waiting_count == MAX_WAITING_LINES)
        return refuse_as_row(reader, &reader->waiting[0], failure);
    line.text = text_copy(line.text);
    reader->waiting[reader->waiting_count++] = line;
    reader->awaits_row |= !line.is_comment && heading_names_all(&line.heading);
    return true;
}

static bool read_comment(struct position_reader *reader, char *text, long number, struct failure *failure) {
    struct waiting_line line = {text, number, true, heading_of(text + strspn(text, "#"))};
    return !(line.heading.lists_all || line.heading.is_unclear || line.heading.named >= DIRECTIONS - 1) ||
           add_waiting(reader, line, failure);
}

/* Whether the line may be a title. One that is none is refused when it has waited. */
static bool may_be_title(const struct position_reader *reader, const char *text) {
    if (reader->positions->count > 0 ||
        parse_four_numbers(text, (double[DIRECTIONS]){0}, &(struct failure){0}))
        return false;
    if (reader->awaits_row) /* only a rule may come between a heading and its rows */
        return !has_word(text) && !has_digit(text);
    struct table_layout layout;
    for (size_t i = 0; i < reader->waiting_count; i++)
        if (has_many_numbers(text) && adopt(&reader->waiting[i].heading, text, &layout))
            return false;
    return true;
}

static bool read_cells(struct position_reader *reader, char *text, long number, struct failure *failure) {
    bool may_be_heading = reader->positions->count == 0 || strpbrk(text, "xX");
    struct waiting_line line = {text, number, false, may_be_heading ? heading_of(text) : (struct heading){0}};
    if ((heading_names_all(&line.heading) && !has_many_numbers(text)) || may_be_title(reader, text))
        return add_waiting(reader, line, failure);
    double values[DIRECTIONS];
    struct failure cause = {0};
    return settle_waiting(reader, text, failure) && ((parse_row(&reader->layout, text, values, &cause) &&
                                                      positions_add(reader->positions, values, &cause)) ||
                                                     refuse(reader, number, text, cause.message, failure));
}

static bool read_line(void *reader, char *line, long number, struct failure *failure) {
    blank_no_break_spaces(line);
    char *comment = find_unquoted(line, "#");
    while (spreadsheet_error_at(comment))
        comment = find_unquoted(comment + 1, "#");
    if (*comment && !read_comment(reader, comment, number, failure))
        return false;
    *comment = '\0';
    return line[strspn(line, BLANKS ",;\"")] == '\0' || read_cells(reader, line, number, failure);
}

/* Without any row, a line that was taken for a title is the likely mistake. */
static bool check_end(const struct position_reader *reader, struct failure *failure) {
    for (size_t i = 0; i < reader->waiting_count; i++) {
        const struct waiting_line *line = &reader->waiting[i];
        if (!line->is_comment && !heading_names_all(&line->heading) && has_digit(line->text))
            return refuse_as_row(reader, line, failure);
    }
    return reader->positions->count > 0 ||
           fail(failure, FAILURE_DATA, "%s holds no positions; write \"x y z t\" on each line", reader->path);
}

bool positions_read(const char *path, struct positions *positions, struct failure *failure) {
    *positions = (struct positions){0};
    struct position_reader reader = {.path = path,
                                     .positions = positions,
                                     .layout.column = {0, 1, 2, 3},
                                     .waiting = allocate(MAX_WAITING_LINES, sizeof *reader.waiting)};
    bool valid =
        text_file_all_lines(path, MAX_FILE_MIB, read_line, &reader, failure) && check_end(&reader, failure);
    drop_waiting(&reader);
    free(reader.waiting);
    if (!valid) {
        free(positions->at);
        *positions = (struct positions){0};
    }
    return valid;
}
