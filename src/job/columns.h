/* A line of a table of positions: its cells, and the coordinates that it names if it is a heading. */
#pragma once

#include "base/lattice.h"

#include <stdbool.h>
#include <stddef.h>

struct row_cells {
    char separator; /* ';', '\t' or ',', or ' ' for runs of blanks */
    size_t count;
    char **text; /* trimmed, and without their quotes */
    char *storage;
};

/* With `separator` 0, it is the first of those above that parts two cells. */
struct row_cells cells_split(const char *line, char separator);
void cells_free(struct row_cells *cells);

/* The first of `letters` outside double quotes, or the end of the line. */
char *find_unquoted(char *line, const char *letters);

/* Names are x, y, z and t in any case, also as in "t0", "src_t" or "t [a]", and "time". Where those do
 * not name all four, "nt", "[t]" and "x1 x2 x3" beside t or x4 count too. */
struct heading {
    char separator;
    size_t cell_count;
    int named;                 /* how many coordinates have a cell; 0 if one has two */
    size_t column[DIRECTIONS]; /* of each; or `cell_count` */

    bool lists_all;        /* somewhere the four names follow each other, as in "the order is t, x, y, z" */
    bool is_only_list;     /* there is no more than that, and a word such as "columns" before it */
    int place[DIRECTIONS]; /* of each coordinate in that list */

    bool is_unclear; /* it seems to list coordinates, and perhaps not with time last: "x0 x1 x2 x3" */
};

struct heading heading_of(const char *line);
bool heading_names_all(const struct heading *heading);
