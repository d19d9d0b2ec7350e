/* A job with its configurations, log and engine: all that `run` and `check` make of a command line.
 * Under --split every rank makes the same calls, and gets the same failures. */
#pragma once

#include "batch/ensemble.h"
#include "batch/shard.h"
#include "engine/engine.h"
#include "log/log.h"

struct batch_request {
    struct job_text job;
    enum precision precision; /* 0: the job's */
    size_t path_count;
    const char *const *paths; /* these and `list` replace the job's <input> */
    const char *list;
    const char *name;  /* of the only configuration; NULL: its file name */
    const char *shard; /* as shard_parse takes it, or NULL */
    const char *log;   /* NULL: a standard stream */
    enum log_format log_format;
    bool overwrite, resume, quiet;
    struct engine_settings engine;
};

struct batch {
    const struct batch_request *request;
    struct plan *plan;
    struct shard shard;
    struct ensemble ensemble; /* of all shards; may be empty */
    const char *list;         /* the list file that was read, or NULL */
    const char *pattern;      /* the job's pattern if it was used, or NULL */
    char *log_pattern;        /* of --log, with the -D values filled in, or NULL */
    struct engine *engine;
    struct log *log; /* on rank 0 only */
};

/* Makes every check that needs no configuration opened, and changes no file.
 * `batch` is to be closed after a failure too. */
bool batch_open(struct batch *batch, const struct batch_request *request, struct failure *failure);
void batch_close(struct batch *batch);

/* {name} of the configuration at `position` in the ensemble; NULL for unnamed standard input. */
const char *batch_name(const struct batch *batch, size_t position);

/* The lattice, if the job's paths depend on it. A pipe cannot be looked at beforehand, and has the extents of
 * --dims. A file that cannot be read has none, and fails in its turn. */
struct lattice batch_lattice(const struct batch *batch, size_t position);

/* What the job touches for that configuration. `files` is to be freed after a failure too. */
bool batch_files(const struct batch *batch, size_t position, struct plan_files *files,
                 struct failure *failure);

/* A new string: the --log of that shard. */
char *batch_log_path(const struct batch *batch, long shard);

/* Fails with FAILURE_USAGE, and says why, if the ensemble is empty. */
bool batch_has_work(const struct batch *batch, struct failure *failure);
