#include "cli/inline_job.h"

static void keep_outcome(void *context, const struct outcome *outcome) {
    struct inline_job *job = context;
    job->records = json_incref(outcome->records);
    job->input_checksum = outcome->input_checksum;
    job->failure = outcome->failure;
}

bool inline_job_run(struct inline_job *job) {
    struct plan *plan =
        plan_create(&(struct job_text){.stages = job->stages}, PRECISION_DOUBLE, &job->failure);
    if (!plan)
        return false;
    struct engine *engine =
        engine_create(plan, &(struct engine_settings){.device = DEVICE_CPU, .gpu_index = -1}, &job->failure);
    if (engine) {
        engine_run(engine, &(struct task){.path = job->file->path,
                                          .name = job->name,
                                          .file = job->file,
                                          .replace = job->replace,
                                          .context = job,
                                          .done = keep_outcome});
        engine_flush(engine);
        engine_destroy(engine);
    }
    plan_destroy(plan);
    return job->failure.kind == FAILURE_NONE;
}
