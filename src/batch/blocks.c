#include "batch/blocks.h"

#include "base/hash.h"
#include "build_features.h"
#include "engine/ranks.h"
#include "engine/slurm.h"
#include "io/checksum.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* NULL gives null. */
static json_t *any_text(const char *bytes) {
    if (!bytes)
        return json_null();
    char *text = text_as_utf8(bytes);
    json_t *string = json_string(text);
    free(text);
    return string;
}

static json_t *hash_as_text(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

static json_int_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (json_int_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A process makes one run. */
struct origin {
    uint64_t run;
    char host[HOST_NAME_MAX + 1];
    const char *directory; /* NULL if it has no path */
};

static struct origin own_origin;

static void find_origin(void) {
    static char directory[PATH_MAX];
    gethostname(own_origin.host, sizeof own_origin.host - 1);
    own_origin.directory = getcwd(directory, sizeof directory);
    own_origin.run = hash_number(hash_number(hash_text(HASH_START, own_origin.host), (uint64_t)getpid()),
                                 (uint64_t)nanoseconds_now());
}

static const struct origin *origin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_origin);
    return &own_origin;
}

static json_t *list_fingerprint(const struct ensemble *ensemble) {
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < ensemble->count; i++) {
        if (*ensemble->paths[i] != '/' && origin()->directory)
            hash = hash_text(hash, origin()->directory);
        hash = hash_text(hash, ensemble->paths[i]);
    }
    return hash_as_text(hash);
}

/* A job that was submitted from an array's task has that array's variables too. */
static json_t *slurm_ids(void) {
    static const char *const variables[][2] = {
        {"job_id", "SLURM_JOB_ID"},
        {"array_job_id", "SLURM_ARRAY_JOB_ID"},
        {"array_task_id", "SLURM_ARRAY_TASK_ID"},
        {"step_id", "SLURM_STEP_ID"},
        {"task_id", "SLURM_PROCID"},
        {"restart_count", "SLURM_RESTART_COUNT"},
    };
    json_t *ids = json_object();
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i][1]);
        if (value && (!strstr(variables[i][1], "_ARRAY_") || slurm_in_array()))
            json_object_set_new(ids, variables[i][0], any_text(value));
    }
    return ids;
}

json_t *start_block(const struct batch *batch, const struct device *device) {
    const struct plan *plan = batch->plan;
    const struct ensemble *ensemble = &batch->ensemble;
    /* clang-format off */
    return json_pack("[{ss si ss ss so so ss si sO ss sI sI sI si so so so so so so}]",
                     "event", "start",
                     "log_version", LOG_VERSION,
                     "version", SMEARCTL_VERSION,
                     "device", device->is_gpu ? "gpu" : "cpu",
                     "device_name", any_text(device->name),
                     "device_uuid", any_text(device->is_gpu ? device->uuid : NULL),
                     "precision", plan->precision == PRECISION_SINGLE ? "single" : "double",
                     "reconstruct", plan->reconstruct,
                     "job", plan->resolved,
                     "fingerprint", plan->fingerprint,
                     "shard", (json_int_t)batch->shard.index,
                     "shards", (json_int_t)batch->shard.count,
                     "configurations", (json_int_t)ensemble->count,
                     "ranks", ranks_count(),
                     "host", any_text(origin()->host),
                     "directory", any_text(origin()->directory),
                     "slurm", slurm_ids(),
                     "run", hash_as_text(origin()->run),
                     "list_fingerprint", list_fingerprint(ensemble),
                     "first_config", any_text(ensemble->count ? ensemble->paths[0] : NULL));
    /* clang-format on */
}

static json_t *microsecond_real(double seconds) {
    return json_real(round(seconds * 1e6) / 1e6);
}

static json_t *done_record(const struct plan *plan, const struct turn *turn, const char *status,
                           const struct outcome *outcome) {
    json_t *stages = json_object(), *seconds;
    const char *stage;
    json_object_foreach(outcome->stage_seconds, stage, seconds) {
        json_object_set_new(stages, stage, microsecond_real(json_number_value(seconds)));
    }
    /* clang-format off */
    return json_pack("{ss so ss so so so so ss so so so sI sI}",
                     "event", "done",
                     "config", any_text(turn->path),
                     "status", status,
                     "error", any_text(outcome->failure.kind ? outcome->failure.message : NULL),
                     "seconds", microsecond_real(outcome->seconds),
                     "stages", stages,
                     "name", any_text(turn->name),
                     "fingerprint", plan->fingerprint,
                     "run", hash_as_text(origin()->run),
                     "directory", any_text(origin()->directory),
                     "folder_id", any_text(*turn->folder.text ? turn->folder.text : NULL),
                     "began", nanoseconds_now() - llround(outcome->seconds * 1e9),
                     "input_changed", turn->changed);
    /* clang-format on */
}

json_t *skipped_block(const struct plan *plan, const struct turn *turn) {
    return json_pack("[o]", done_record(plan, turn, "skipped", &(struct outcome){0}));
}

json_t *outcome_block(const struct plan *plan, const struct turn *turn, const struct outcome *outcome) {
    if (outcome->failure.kind)
        return json_pack("[o]", done_record(plan, turn, "failed", outcome));
    json_t *block = json_incref(outcome->records), *done = done_record(plan, turn, "ok", outcome), *record;
    size_t index;
    json_array_foreach(block, index, record) {
        json_t *placed = json_pack("{ss sO}", "event", record_text(record, "event"), "config",
                                   json_object_get(done, "config"));
        json_object_update_missing(placed, record);
        json_array_set_new(block, index, placed);
    }
    json_object_update_new(done, json_pack("{ss sI ss}", "config_fingerprint", turn->fingerprint,
                                           "input_bytes", (json_int_t)outcome->input_bytes, "input_checksum",
                                           checksum_text(CHECKSUM_SCIDAC, outcome->input_checksum).text));
    json_object_set(done, "series", outcome->series_keys);
    json_array_append_new(block, done);
    return block;
}

json_t *outputs_block(const json_t *block) {
    json_t *kept = json_array(), *record;
    size_t index;
    json_array_foreach(block, index, record) {
        if (record_is(record, "done"))
            json_object_set_new(record, "measured_before", json_true());
        if (record_is(record, "input") || record_is(record, "output") || record_is(record, "done"))
            json_array_append(kept, record);
    }
    return kept;
}
