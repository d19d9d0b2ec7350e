#include "base/memory.h"
#include "base/paths.h"
#include "base/size_text.h"
#include "batch/conflicts.h"
#include "batch/progress.h"
#include "cli/batch_command.h"
#include "cli/commands.h"
#include "engine/ranks.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LISTED_OUTPUTS = 8 };

static void print_parameters(json_t *parameters) {
    const char *key;
    json_t *value;
    json_object_foreach(parameters, key, value) {
        if (!strcmp(key, "stage") || !strcmp(key, "stages") || !strcmp(key, "equivalent") ||
            (json_is_string(value) && json_string_length(value) == 0))
            continue;
        printf(" %s=", key);
        if (json_is_string(value))
            fputs(json_string_value(value), stdout);
        else
            json_print(stdout, value);
    }
    putchar('\n');
}

static void print_stages(json_t *stages, int indent) {
    size_t index;
    json_t *stage;
    json_array_foreach(stages, index, stage) {
        printf("%*s%s", indent, "", record_text(stage, "stage"));
        print_parameters(stage);
        if (json_object_size(json_object_get(stage, "equivalent")) > 0) {
            printf("%*s  in other conventions:", indent, "");
            print_parameters(json_object_get(stage, "equivalent"));
        }
        print_stages(json_object_get(stage, "stages"), indent + 2);
    }
}

static void print_plan(const struct plan *plan, const struct device *device) {
    printf("device: %s\n", device->name);
    printf("job: %s precision, reconstruct %d, fingerprint %s\n",
           plan->precision == PRECISION_SINGLE ? "single" : "double", plan->reconstruct, plan->fingerprint);
    print_stages(plan->resolved, 2);
}

static char *describe_schedule(const struct schedule *schedule) {
    bool is_resident = schedule->kind == SCHEDULE_RESIDENT;
    struct reach around = is_resident ? schedule->halo : schedule->margin;
    const char *slices = schedule->slab_slices == 1 ? "slice" : "slices";
    if (schedule->kind == SCHEDULE_WAVEFRONT)
        return text_format(
            "%d slabs of up to %d time %s, which cover the lattice and its margins as a wavefront; it "
            "holds %d at a time",
            schedule->slab_count, schedule->slab_slices, slices, schedule->ring);
    if (schedule->slab_count == 1)
        return text_copy("the whole lattice at once");
    return text_format("%d slabs of up to %d time %s, each with a %s of %d%s", schedule->slab_count,
                       schedule->slab_slices, slices, is_resident ? "halo" : "margin",
                       around.behind + around.ahead, is_resident ? "; one on each rank" : "");
}

static char *describe(const struct estimate *estimate) {
    const int *extent = estimate->lattice.extent;
    char *layout = describe_schedule(&estimate->schedule);
    char *text = text_format(
        "  lattice: %dx%dx%dx%d, SU(%d), %s\n  plan: %s\n  memory: %s; at least %s\n"
        "  disk: %s apparent, %s allocated\n",
        extent[0], extent[1], extent[2], extent[3], estimate->lattice.colors, estimate->format, layout,
        size_text(estimate->memory_bytes).text, size_text(estimate->least_memory_bytes).text,
        size_text(estimate->output_bytes).text, size_text(estimate->output_allocated_bytes).text);
    free(layout);
    return text;
}

struct findings {
    json_t *kinds; /* description -> the positions of its configurations */
    size_t count, failed, usage_failures;
    uint64_t bytes, allocated_bytes;
};

static bool can_be_created(const char *path, struct failure *failure) {
    char *folder = path_folder(path);
    bool ok = ((access(path, F_OK) == 0 || errno != ENAMETOOLONG) && is_writable_folder(folder)) ||
              fail_errno(failure, "%s: cannot create", path);
    free(folder);
    return ok;
}

/* Only its log tells whether a resumed run may replace a file, or has to write at all. */
static void check_outputs(const struct batch *batch, const struct plan_files *files,
                          struct failure *failure) {
    const struct batch_request *request = batch->request;
    for (size_t i = 0; i < files->output_count && !failure->kind; i++) {
        const char *path = files->outputs[i];
        if (!is_standard_stream(path) &&
            output_has_room(path, request->overwrite || request->resume, failure) &&
            !(request->resume && access(path, F_OK) == 0))
            can_be_created(path, failure);
    }
}

static void examine(const struct batch *batch, size_t position, struct findings *findings) {
    const char *path = batch->ensemble.paths[position];
    struct failure failure = {0};
    struct estimate estimate = {0};
    struct plan_files files;
    batch_files(batch, position, &files, &failure);
    if (ranks_agree(&failure) &&
        engine_estimate(batch->engine, path, batch_name(batch, position), &estimate, &failure)) {
        check_outputs(batch, &files, &failure);
        ranks_agree(&failure);
    }
    plan_files_free(&files);
    findings->count++;
    findings->failed += failure.kind != FAILURE_NONE;
    findings->usage_failures += failure.kind == FAILURE_USAGE;
    if (failure.kind && ranks_index() == 0) {
        char *message = failure_about(&failure, path);
        fprintf(stderr, "smearctl: %s\n", message);
        free(message);
    }
    if (estimate.memory_bytes == 0)
        return;
    char *description = describe(&estimate);
    if (!json_object_get(findings->kinds, description))
        json_object_set_new(findings->kinds, description, json_array());
    json_array_append_new(json_object_get(findings->kinds, description), json_integer((json_int_t)position));
    free(description);
    findings->bytes += estimate.output_bytes;
    findings->allocated_bytes += estimate.output_allocated_bytes;
}

static void print_outputs(const struct batch *batch, size_t position) {
    struct plan_files files;
    batch_files(batch, position, &files, &(struct failure){0});
    for (size_t i = 0; i < files.output_count && i < LISTED_OUTPUTS; i++)
        printf("  writes: %s\n", files.outputs[i]);
    if (files.output_count > LISTED_OUTPUTS)
        printf("  writes: %zu more\n", files.output_count - LISTED_OUTPUTS);
    plan_files_free(&files);
}

static void print_findings(const struct batch *batch, const struct findings *findings) {
    const char *description;
    json_t *positions;
    json_object_foreach(findings->kinds, description, positions) {
        size_t first = (size_t)json_integer_value(json_array_get(positions, 0));
        printf("\n%s", batch->ensemble.paths[first]);
        if (json_array_size(positions) > 1)
            printf(", and each of %zu more", json_array_size(positions) - 1);
        printf(":\n%s", description);
        print_outputs(batch, first);
    }
    printf("\ntotal: %zu configuration%s; disk %s apparent, %s allocated\n", findings->count,
           findings->count == 1 ? "" : "s", size_text(findings->bytes).text,
           size_text(findings->allocated_bytes).text);
}

static bool check(const struct batch *batch, struct failure *failure) {
    const struct device *device = engine_device(batch->engine, failure);
    if (!ranks_agree(failure))
        return false;
    if (ranks_index() == 0)
        print_plan(batch->plan, device);
    struct failure idle = {0};
    if (!batch_has_work(batch, &idle)) {
        if (ranks_index() == 0)
            printf("\nThe job is valid. For memory and disk it needs a lattice:\n%s\n", idle.message);
        return true;
    }
    struct findings findings = {.kinds = json_object()};
    for (size_t i = (size_t)batch->shard.index; i < batch->ensemble.count; i += (size_t)batch->shard.count)
        examine(batch, i, &findings);
    if (ranks_index() == 0)
        print_findings(batch, &findings);
    json_decref(findings.kinds);
    return findings.failed == 0 ||
           fail(failure, findings.usage_failures == findings.count ? FAILURE_USAGE : FAILURE_DATA,
                "%zu of %zu configurations would fail", findings.failed, findings.count);
}

int command_check(int argc, char **argv) {
    static const struct batch_command command = {
        "Makes the checks of 'smearctl run' with the same arguments, but computes and writes nothing.\n"
        "Prints the plan, its parameters in every convention, and the memory and disk that it needs.",
        "smearctl check job.xml ensemble/conf.* --memory 20G", check};
    return batch_command_main(&command, argc, argv);
}
