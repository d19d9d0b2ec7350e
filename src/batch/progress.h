/* What a run tells on standard error: the device, how far it is, and at the end what failed.
 * A terminal gets a bar, anything else a line per configuration, and one every half minute in between. One
 * thread calls at a time. */
#pragma once

#include "backend.h"
#include "batch/shard.h"

struct progress {
    bool quiet, is_terminal, bar_shown;
    size_t total, ok, skipped, failed;
    double began;    /* when the work that is timed began */
    double drawn_at; /* the bar, or the last line */
    char **failures; /* their messages */
};

struct progress progress_create(size_t total, bool quiet);
void progress_destroy(struct progress *progress);

void progress_announce(struct progress *progress, const struct device *device, struct shard shard);

/* The configuration `path` is `fraction` done. */
void progress_advance(struct progress *progress, const char *path, double fraction);

/* Before anything else is written to the terminal. */
void progress_hide(struct progress *progress);

void progress_ok(struct progress *progress, const char *path, double seconds);
void progress_skipped(struct progress *progress, const char *path);
void progress_failed(struct progress *progress, const char *path, const struct failure *failure);

/* A new string: the message, which begins with the configuration's `path`. */
char *failure_about(const struct failure *failure, const char *path);

/* Lists the failures, also when quiet. */
void progress_sum_up(struct progress *progress);
