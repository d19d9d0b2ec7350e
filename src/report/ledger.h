/* What a set of logs says: an entry for each block, and the runs that wrote them.
 *
 * A block that repeats the last one of its job and name in its log is folded into that entry, and the
 * measurements of one file with one checksum share the numbers of the latest. All texts are the ledger's. */
#pragma once

#include "report/observables.h"

enum entry_status {
    ENTRY_MEASURED,
    ENTRY_SKIPPED, /* also if only the outputs were made again */
    ENTRY_FAILED,
};

/* Different folders, in the order in which they were added. */
struct folders {
    size_t count;
    const char **names;
};

struct measurement {
    const char *lattice; /* `dims` and `colors`, as JSON text */
    size_t entry;        /* the one that the values are from */
    struct values values;
    bool checksum_ignored;   /* of the configuration */
    json_t *ignored_sources; /* the paths of the stored sources whose checksum was, or NULL */
};

struct entry {
    enum entry_status status;
    const char *job;                  /* the fingerprint */
    const char *path;                 /* as logged, with --name in place of the file's name */
    const char *name;                 /* the last part of `path` */
    const char *folder;               /* resolved, to compare by; NULL while it is ambiguous */
    struct folders possible_folders;  /* if the log leaves the folder open */
    const char *folder_id, *checksum; /* as in `done`, or "" */
    json_int_t changed, began;        /* as in `done`, or 0 */
    json_int_t shard;
    size_t log;
    size_t blocks, last_block;       /* how many it stands for, and the number of the last */
    char *error;                     /* if failed */
    struct measurement *measurement; /* if measured */

    size_t home;          /* set by homes_find; NO_INDEX if the folder is ambiguous */
    size_t configuration; /* set by chains_create; NO_INDEX likewise */
};

/* The fields of a `start` record; "" and 0 where it has none. */
struct run_start {
    const char *job, *directory, *list_fingerprint, *first_config;
    json_int_t configurations, shard, shards;
    json_int_t share; /* the configurations of its shard */
};

/* It has several starts if their blocks are mingled, and none if its own is torn. */
struct logged_run {
    size_t start_count;
    struct run_start *starts;
};

struct logged_block {
    size_t entry, run; /* `run` can be NO_INDEX */
};

/* Either of them may have written a block. */
struct run_pair {
    size_t one, other;
};

struct logged_file {
    const char *name;
    size_t lost_lines; /* that belong to no finished block */
};

struct ledger {
    struct catalogue catalogue;
    struct map *texts, *measurements;
    size_t count, block_count, run_count, mingled_count, log_count;
    struct entry *entries; /* in the order of reading */
    struct logged_block *blocks;
    struct logged_run *runs;
    struct run_pair *mingled;
    struct logged_file *logs;
    json_t *jobs; /* by fingerprint: the resolved stages */

    /* The caller's: shell patterns, each for the chains of one ensemble. */
    size_t replica_set_count;
    const char *const *replica_sets;
    size_t skip; /* the caller's too: how many configurations at the start of each chain do not count */
};

struct ledger ledger_create(void);
bool ledger_read(struct ledger *ledger, const char *log, struct failure *failure);
void ledger_destroy(struct ledger *ledger);

/* Whether `a` is about a later moment than `b`, as far as the logs tell; else whether it was read later. */
bool entry_is_later(const struct entry *a, const struct entry *b);

/* Whether the shell pattern matches the entry's name, its path as logged or its resolved path. */
bool entry_matches(const struct entry *entry, const char *pattern);

/* `name` is a text of the ledger. */
void folders_add(struct folders *folders, const char *name);

/* A new string: the folder of `path`, for a run in `directory`. The root is "". */
char *resolve_folder(const char *directory, const char *path);
