#include "batch/progress.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, NAME_WIDTH = 20 };
static const double REDRAW_SECONDS = 0.1, LINE_SECONDS = 30;

struct progress progress_create(size_t total, bool quiet) {
    return (struct progress){.quiet = quiet,
                             .is_terminal = isatty(STDERR_FILENO),
                             .total = total,
                             .began = clock_seconds(),
                             .failures = allocate(total, sizeof(char *))};
}

void progress_destroy(struct progress *progress) {
    for (size_t i = 0; i < progress->failed; i++)
        free(progress->failures[i]);
    free(progress->failures);
}

static size_t finished(const struct progress *progress) {
    return progress->ok + progress->skipped + progress->failed;
}

struct phrase {
    char text[48];
};

/* Empty while nothing is known. Skipped and failed configurations say nothing about the pace. */
static struct phrase time_left(const struct progress *progress, double fraction) {
    struct phrase phrase = {""};
    double computed = (double)progress->ok + fraction;
    double remaining = (double)(progress->total - finished(progress)) - fraction;
    if (computed <= 0 || remaining <= 0)
        return phrase;
    long seconds = lround(ceil((clock_seconds() - progress->began) * remaining / computed));
    snprintf(phrase.text, sizeof phrase.text, ", %ld:%02ld:%02ld left", seconds / 3600, seconds / 60 % 60,
             seconds % 60);
    return phrase;
}

void progress_announce(struct progress *progress, const struct device *device, struct shard shard) {
    if (progress->quiet)
        return;
    char *share = shard.count > 1 ? text_format(" (shard %ld/%ld)", shard.index, shard.count) : text_copy("");
    fprintf(stderr, "smearctl: %zu configuration%s%s on device %s\n", progress->total,
            progress->total == 1 ? "" : "s", share, device->name);
    free(share);
}

static void print_line(struct progress *progress, const char *path, const char *state, double fraction) {
    fprintf(stderr, "[%zu/%zu] %s: %s%s\n", finished(progress), progress->total, path, state,
            time_left(progress, fraction).text);
    progress->drawn_at = clock_seconds();
}

void progress_advance(struct progress *progress, const char *path, double fraction) {
    double now = clock_seconds();
    if (!progress->quiet && !progress->is_terminal &&
        now - fmax(progress->drawn_at, progress->began) >= LINE_SECONDS) {
        struct phrase state;
        snprintf(state.text, sizeof state.text, "%.0f%%", floor(100 * fraction));
        print_line(progress, path, state.text, fraction);
    }
    if (progress->quiet || !progress->is_terminal ||
        (progress->bar_shown && now - progress->drawn_at < REDRAW_SECONDS))
        return;
    double share = fmin(((double)finished(progress) + fraction) / (double)progress->total, 1);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    fprintf(stderr, "\r[%-*s] %3.0f%% %zu/%zu %.*s%s\033[K", BAR_WIDTH, bar, floor(100 * share),
            finished(progress), progress->total, NAME_WIDTH, basename(path),
            time_left(progress, fraction).text);
    progress->bar_shown = true;
    progress->drawn_at = now;
}

void progress_hide(struct progress *progress) {
    if (progress->bar_shown)
        fputs("\r\033[K", stderr);
    progress->bar_shown = false;
}

static void tell(struct progress *progress, const char *path, const char *result) {
    if (progress->is_terminal)
        progress_advance(progress, path, 0);
    else if (!progress->quiet)
        print_line(progress, path, result, 0);
}

void progress_ok(struct progress *progress, const char *path, double seconds) {
    struct phrase result;
    snprintf(result.text, sizeof result.text, "ok in %.2f s", seconds);
    progress->ok++;
    tell(progress, path, result.text);
}

void progress_skipped(struct progress *progress, const char *path) {
    progress->skipped++;
    if (progress->ok == 0)
        progress->began = clock_seconds();
    tell(progress, path, "skipped");
}

char *failure_about(const struct failure *failure, const char *path) {
    const char *message = failure->message;
    bool names_it = strncmp(message, path, strlen(path)) == 0 && message[strlen(path)] == ':';
    return names_it ? text_copy(message) : text_format("%s: %s", path, message);
}

void progress_failed(struct progress *progress, const char *path, const struct failure *failure) {
    char *message = failure_about(failure, path);
    progress->failures[progress->failed++] = message;
    /* Told at once too, since the run may be killed before its summary. */
    if (finished(progress) < progress->total && !progress->quiet) {
        progress_hide(progress);
        fprintf(stderr, "[%zu/%zu] %s: failed%s\n", finished(progress), progress->total, path,
                message + strlen(path));
    } else {
        tell(progress, path, "failed");
    }
}

void progress_sum_up(struct progress *progress) {
    progress_hide(progress);
    if (progress->failed > 0)
        fprintf(stderr, "smearctl: %zu of %zu configuration%s failed:\n", progress->failed, progress->total,
                progress->total == 1 ? "" : "s");
    else if (!progress->quiet && progress->is_terminal && finished(progress) == progress->total)
        fprintf(stderr, "smearctl: %zu done, %zu skipped\n", progress->ok, progress->skipped);
    for (size_t i = 0; i < progress->failed; i++)
        fprintf(stderr, "  %s\n", progress->failures[i]);
}
