/* smearctl bench: times every stage on this machine. */
#include "base/memory.h"
#include "bench/sample.h"
#include "bench/timing.h"
#include "cli/options.h"
#include "engine/placement.h"
#include "log/json_text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct bench_request {
    int extent[DIRECTIONS], colors;
    enum precision precision; /* 0: both */
    struct words only;
    bool as_json;
};

static bool is_chosen(const struct bench_request *request, const struct bench_case *candidate) {
    bool chosen = request->only.count == 0;
    for (size_t i = 0; i < request->only.count; i++)
        chosen = chosen || fnmatch(request->only.text[i], candidate->name, 0) == 0;
    return chosen;
}

static bool option_case(const char *text, void *value, struct failure *failure) {
    for (size_t i = 0; i < bench_case_count; i++)
        if (fnmatch(text, bench_cases[i].name, 0) == 0)
            return option_texts(text, value, failure);
    return fail(failure, FAILURE_USAGE, "no row is named '%s'; a run without --only shows them all", text);
}

/* A case that cannot run, for want of memory say, is reported and left out. */
static void add_row(json_t *rows, const struct bench *bench, const struct bench_case *timed,
                    enum precision precision, double ceiling, bool prints, struct failure *failure) {
    const char *precision_name = precision == PRECISION_DOUBLE ? "double" : "single";
    struct failure own = {0};
    double seconds;
    if (!time_case(bench, timed, precision, &seconds, &own)) {
        if (own.kind != FAILURE_DATA)
            *failure = own;
        else
            fprintf(stderr, "smearctl: %s in %s: %s\n", timed->name, precision_name, own.message);
        fail(failure, FAILURE_DATA, "some stages could not be timed");
        return;
    }
    double rate = case_bytes(timed, &bench->links->lattice, precision) / seconds;
    json_array_append_new(rows,
                          json_pack("{ss ss si sf sf sf}", "stage", timed->name, "precision", precision_name,
                                    "steps", timed->steps, "ms_per_step", 1e3 * seconds, "gb_per_s",
                                    rate / 1e9, "share_of_ceiling", ceiling > 0 ? rate / ceiling : 0));
    if (prints)
        printf("%-20s %-9s %5d %12.4f %9.1f %7.0f%%\n", timed->name, precision_name, timed->steps,
               1e3 * seconds, rate / 1e9, ceiling > 0 ? 100 * rate / ceiling : 0);
    fflush(stdout);
}

static void time_all(const struct bench *bench, const struct bench_request *request,
                     struct failure *failure) {
    const struct lattice *lattice = &bench->links->lattice;
    const int *extent = lattice->extent;
    double ceiling = copy_bandwidth(bench->device);
    if (!request->as_json)
        printf("%s, SU(%d) on %dx%dx%dx%d. Ceiling: a copy moves %.1f GB/s.\n\n%-20s %-9s %5s %12s %9s %8s\n",
               bench->device->name, lattice->colors, extent[0], extent[1], extent[2], extent[TIME],
               ceiling / 1e9, "stage", "precision", "steps", "ms per step", "GB/s", "ceiling");
    json_t *rows = json_array();
    for (size_t i = 0; i < bench_case_count; i++)
        for (enum precision precision = PRECISION_DOUBLE; precision >= PRECISION_SINGLE; precision /= 2)
            if (failure->kind <= FAILURE_DATA && is_chosen(request, &bench_cases[i]) &&
                (!request->precision || request->precision == precision))
                add_row(rows, bench, &bench_cases[i], precision, ceiling, !request->as_json, failure);
    json_t *all = json_pack("{ss s[iiii] si sf so}", "device", bench->device->name, "dims", extent[0],
                            extent[1], extent[2], extent[TIME], "colors", lattice->colors, "ceiling_gb_per_s",
                            ceiling / 1e9, "results", rows);
    if (request->as_json) {
        json_print(stdout, all);
        putchar('\n');
    }
    json_decref(all);
}

static void run_bench(struct bench *bench, const struct bench_request *request, const struct tile *tile,
                      struct failure *failure) {
    static const int gpu_extent[] = {32, 32, 32, 64}, cpu_extent[] = {16, 16, 16, 16};
    struct placement placement = {0};
    placement_choose(&placement, &bench->settings);
    *failure = placement.failure;
    bench->device = placement.device;
    if (!bench->device)
        return;
    bench->links = field_file_tiled(tile,
                                    request->extent[0]      ? request->extent
                                    : bench->device->is_gpu ? gpu_extent
                                                            : cpu_extent,
                                    failure);
    const char *scratch = getenv("TMPDIR");
    char *folder = text_format("%s/smearctl-XXXXXX", scratch && *scratch ? scratch : P_tmpdir);
    if (bench->links && (mkdtemp(folder) || fail_errno(failure, "cannot create %s; set TMPDIR", folder))) {
        char *output = text_format("%s/output", folder);
        bench->output = output;
        time_all(bench, request, failure);
        free(output);
        rmdir(folder);
    }
    field_file_close(bench->links);
    free(folder);
}

int command_bench(int argc, char **argv) {
    struct bench bench = {.settings = {.gpu_index = -1}, .runs = 3};
    struct bench_request request = {.colors = 3};
    const struct command_option options[] = {
        {"device", "D", option_device, &bench.settings, "auto (default), cpu, gpu or gpu:N", 0},
        {"threads", "N", option_threads, &bench.settings.threads,
         "default: OMP_NUM_THREADS, else every core allowed", 0},
        {"precision", "P", option_precision, &request.precision, "single or double; default: both", 0},
        {"dims", "LX,LY,LZ,LT", option_dims, request.extent,
         "default: 32,32,32,64 on a GPU, else 16,16,16,16", 0},
        {"colors", "2|3", option_colors, &request.colors, "without CONFIG; default: 3", 0},
        {"only", "ROW", option_case, &request.only,
         "time this row, or a pattern such as 'ape*'; may be repeated", 0},
        {"runs", "N", option_count, &bench.runs, "keep the best of so many runs; default: 3", 0},
        {"json", NULL, option_flag, &request.as_json, "print one JSON object, not a table", 0},
    };
    const struct syntax syntax = {
        "[CONFIG]",
        0,
        1,
        "Times every stage, set-up included, on CONFIG repeated to fill the lattice, or on made-up links.\n"
        "GB/s counts each field once per step, and is compared with a plain copy on the same device.\n"
        "The row point-source is all of its 50 steps. Files are written to TMPDIR, and removed.",
        "smearctl bench --only 'ape*' --dims 8,8,8,16",
        options,
        COUNT_OF(options)};
    struct words sample = parse_command_line(&syntax, argc, argv);

    struct failure failure = {0};
    struct tile tile = {0};
    if (sample.count ? sample_read(&tile, sample.text[0], &failure)
                     : sample_make(&tile, request.colors, &failure))
        run_bench(&bench, &request, &tile, &failure);
    free((void *)tile.payload);
    free(request.only.text);
    return exit_status_of(&failure);
}
