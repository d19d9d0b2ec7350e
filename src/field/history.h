/* The history in a file's metadata: the smearing that made its field, as it could stand in a job.
 *
 * A history is its last entry, or NULL if empty. Histories share their earlier entries, so each call of
 * a plan has one at a fixed cost. */
#pragma once

#include "field/action.h"

struct history {
    const struct history *before;
    const struct stage *stage;  /* NULL if the entry is a <repeat> of: */
    const struct history *turn; /* the entries from `before` to this one, */
    long times;                 /* that often */
};

/* A new string of XML elements. */
char *history_text(const struct history *history);
