#include "batch/shard.h"

#include "base/integer_text.h"
#include "engine/slurm.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Digits, and then `terminator`. */
static bool read_number(const char *text, char terminator, long *value) {
    const char *end;
    return isdigit((unsigned char)*text) && integer_parse(text, &end, 0, INT_MAX, value) == INTEGER_OK &&
           *end == terminator;
}

static bool slurm_number(const char *name, long *value, struct failure *failure) {
    const char *text = getenv(name);
    return (text && read_number(text, '\0', value)) ||
           fail(failure, FAILURE_USAGE, "--shard slurm: %s is not set to a number; give --shard I/N", name);
}

/* SLURM tells a task only the range and the size of its array; SLURM_ARRAY_TASK_STEP is 1 for a list such as
 * 0,2,4. A task's place follows if the indices fill the range evenly. If they do not, at least one lies
 * between the even places, and that task fails. */
static bool array_shard(struct shard *shard, struct failure *failure) {
    long id = 0, least = 0, most = 0;
    if (!slurm_number("SLURM_ARRAY_TASK_ID", &id, failure) ||
        !slurm_number("SLURM_ARRAY_TASK_MIN", &least, failure) ||
        !slurm_number("SLURM_ARRAY_TASK_MAX", &most, failure) ||
        !slurm_number("SLURM_ARRAY_TASK_COUNT", &shard->count, failure))
        return false;
    long step = shard->count > 1 ? (most - least) / (shard->count - 1) : 1;
    if (step < 1 || id < least || id > most || (id - least) % step != 0 ||
        least + step * (shard->count - 1) != most)
        return fail(failure, FAILURE_USAGE,
                    "--shard slurm: the array's %ld indices from %ld to %ld are not evenly spaced, so some "
                    "configurations would have no task; submit a range such as --array=0-%ld, or give "
                    "--shard $SLURM_ARRAY_TASK_ID/N",
                    shard->count, least, most, shard->count - 1);
    shard->index = (id - least) / step;
    return true;
}

static bool step_shard(struct shard *shard, struct failure *failure) {
    return slurm_number("SLURM_STEP_NUM_TASKS", &shard->count, failure) &&
           slurm_number("SLURM_PROCID", &shard->index, failure) &&
           (shard->index < shard->count ||
            fail(failure, FAILURE_USAGE,
                 "--shard slurm: task %ld is not one of the step's %ld; give --shard I/N", shard->index,
                 shard->count));
}

static bool slurm_shard(bool split, struct shard *shard, struct failure *failure) {
    bool in_array = slurm_in_array();
    if (!in_array && !getenv("SLURM_JOB_ID") && !getenv("SLURM_PROCID"))
        return fail(
            failure, FAILURE_USAGE,
            "--shard slurm: this is not a SLURM job; start it with sbatch or srun, or give --shard I/N");
    struct shard array = {0, 1}, step = {0, 1};
    if ((in_array && !array_shard(&array, failure)) ||
        (!split && slurm_among_tasks() && !step_shard(&step, failure)))
        return false;
    *shard = (struct shard){array.index * step.count + step.index, array.count * step.count};
    return true;
}

bool shard_parse(const char *text, bool split, struct shard *shard, struct failure *failure) {
    if (strcasecmp(text, "slurm") == 0)
        return slurm_shard(split, shard, failure);
    return (read_number(text, '/', &shard->index) &&
            read_number(strchr(text, '/') + 1, '\0', &shard->count) && shard->index < shard->count) ||
           fail(failure, FAILURE_USAGE, "--shard: expected slurm, or I/N with I from 0 to N - 1, not '%s'",
                text);
}
