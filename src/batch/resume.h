/* What the log shows as finished, for --resume. One thread calls at a time.
 *
 * A configuration is finished if its latest `ok` block of this job is of the same input, and every output
 * is still the file that this block logged. Paths are compared by where they lead, not by their spelling. */
#pragma once

#include "batch/blocks.h"

/* Reads the logs of the other shards. The batch's own comes with resume_catch_up. */
struct resume *resume_create(const struct batch *batch, struct failure *failure);
void resume_destroy(struct resume *resume);

/* Under the log's lock: takes in what was appended since the last call, by any process. */
bool resume_catch_up(struct resume *resume, struct failure *failure);

/* If the configuration is not finished, `outdated_block` tells resume_news which block fell short. */
bool resume_is_finished(struct resume *resume, const struct turn *turn, const struct plan_files *files,
                        json_int_t *outdated_block);

/* Whether this job made the existing `output` from this configuration, whose data have the checksum `input`.
 * Before they are read that is NULL, and the answer is yes wherever the files cannot tell yet.
 * A file of a bare format is known by the log alone. */
bool resume_may_replace(struct resume *resume, const struct turn *turn, const char *output,
                        const struct checksum *input);

/* Whether the log has the existing `output` from this input's path, but from when that led to another folder.
 */
bool resume_is_of_other_folder(struct resume *resume, const struct turn *turn, const char *output);

enum news {
    NEWS_ALL,
    NEWS_OUTPUTS, /* they were made again; the log has the measurements */
    NEWS_NONE,    /* a process that ran meanwhile logged it all, or it is a pipe, known only once read */
};

/* What `block` would add to the log. */
enum news resume_news(struct resume *resume, const struct turn *turn, json_int_t outdated_block,
                      const json_t *block);
