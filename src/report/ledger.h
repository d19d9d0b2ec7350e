/* What a set of logs knows about each configuration of each job. A configuration counts once: its latest
 * finished block stands, and no later failure undoes it. */
#pragma once

#include "base/failure.h"
#include "report/observables.h"

/* In the order in which one replaces another. */
enum standing { STANDING_SKIPPED, STANDING_FAILED, STANDING_MEASURED };

struct configuration {
    char *job;        /* the fingerprint */
    char *path;       /* as logged; for standard input, its --name */
    const char *name; /* the last part of `path` */
    char *folder;     /* resolved, to compare by */
    long number;      /* -1 if the name has no digits */
    enum standing standing;
    char *error;     /* if failed */
    json_t *lattice; /* if measured: `dims` and `colors` */
    size_t measurings;
    size_t sample_count;
    struct sample *samples;
};

struct ledger {
    struct catalogue catalogue;
    size_t count;
    struct configuration *configurations;
    json_t *places; /* in `configurations` as they were read, by job, folder and name */
    json_t *starts; /* by fingerprint: an array of the job's `start` records */
    json_t *lost;   /* by log: how many lines belong to no finished block */
};

struct ledger ledger_create(void);
bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure);
void ledger_destroy(struct ledger *ledger);
