/* What a set of logs says: an entry for each block, and the runs that wrote them. */
#pragma once

#include "base/failure.h"
#include "report/lookup.h"
#include "report/observables.h"

enum entry_status {
    ENTRY_MEASURED,
    ENTRY_SKIPPED, /* also if only the outputs were made again */
    ENTRY_FAILED,
};

struct entry {
    enum entry_status status;
    char *job;                  /* the fingerprint */
    char *path;                 /* as logged, with --name in place of the file's name */
    const char *name;           /* the last part of `path` */
    char *folder;               /* resolved, to compare by; NULL while it is ambiguous */
    json_t *possible_folders;   /* an array if the log leaves the folder open, else NULL */
    char *folder_id, *checksum; /* as in `done`, or "" */
    json_int_t changed, began;  /* as in `done`, or 0 */
    json_int_t shard;
    size_t log, run; /* indices; `run` can be NO_INDEX */
    char *error;     /* if failed */
    json_t *lattice; /* if measured: `dims` and `colors` */
    size_t sample_count;
    struct sample *samples;

    size_t home;          /* set by homes_find; NO_INDEX if the folder is ambiguous */
    size_t configuration; /* set by chains_create; NO_INDEX likewise */
};

struct ledger {
    struct catalogue catalogue;
    size_t count;
    struct entry *entries; /* in the order of reading */
    json_t *logs;          /* their names */
    json_t *runs;          /* for each, an array of its `start`; of several, if their blocks are mingled */
    json_t *mingled;       /* pairs of runs, either of which may have written a block */
    json_t *jobs;          /* by fingerprint: the resolved stages */
    json_t *lost;          /* by log: how many lines belong to no finished block */

    /* The caller's: shell patterns, each for the chains of one ensemble. */
    size_t replica_set_count;
    const char *const *replica_sets;
};

struct ledger ledger_create(void);
bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure);
void ledger_destroy(struct ledger *ledger);

/* Whether `a` is about a later moment than `b`, as far as the logs tell; else whether it was read later. */
bool entry_is_later(const struct entry *a, const struct entry *b);

/* Whether the shell pattern matches the entry's name, its path as logged or its resolved path. */
bool entry_matches(const struct entry *entry, const char *pattern);

/* A new string: the folder of `path`, for a run in `directory`. The root is "". */
char *resolve_folder(const char *directory, const char *path);
