#include "plan/schedule.h"

#include <sys/param.h>

bool schedule_is_possible(enum schedule_kind kind, const struct requirements *needs, int extent, int ranks,
                          bool is_pipe) {
    if (kind == SCHEDULE_RESIDENT)
        return true;
    if (needs->needs_whole_lattice || MAX(needs->margin.behind, needs->margin.ahead) > extent ||
        (is_pipe && needs->margin.behind > 0))
        return false;
    return kind == SCHEDULE_SLABS || (ranks == 1 && needs->held < extent);
}

static void cut_resident(struct schedule *schedule, const struct requirements *needs) {
    schedule->slab_count = schedule->ranks;
    schedule->slab_slices = howmany(schedule->extent, schedule->ranks);
    if (schedule->ranks > 1) {
        schedule->halo = needs->halo;
        schedule->margin.ahead = needs->raw_ahead;
    }
    schedule->ring = schedule->slab_slices + schedule->halo.behind + schedule->halo.ahead;
    int whole = schedule->slab_slices + schedule->margin.ahead;
    schedule->raw_ring = needs->reads_raw ? whole : MIN(2 * schedule->chunk_slices, whole);
}

/* The bytes of the next slab arrive while those of this one are in use. */
static void cut_slabs(struct schedule *schedule, const struct requirements *needs) {
    int extent = schedule->extent;
    schedule->slab_count = MIN(roundup(howmany(extent, schedule->chunk_slices), schedule->ranks), extent);
    schedule->slab_slices = howmany(extent, schedule->slab_count);
    schedule->ring = schedule->slab_slices + needs->margin.behind + needs->margin.ahead;
    schedule->raw_ring = schedule->ring * (schedule->slab_count > schedule->ranks ? 2 : 1);
}

static void cut_wavefront(struct schedule *schedule, const struct requirements *needs) {
    schedule->span = (struct time_range){-needs->margin.behind, schedule->extent + needs->overrun};
    schedule->slab_count = howmany(range_length(schedule->span), schedule->chunk_slices);
    schedule->slab_slices = schedule->chunk_slices;
    schedule->ring = schedule->slab_slices + needs->held;
    schedule->raw_ring = 2 * schedule->slab_slices + needs->raw_held;
}

struct schedule schedule_create(enum schedule_kind kind, const struct requirements *needs, int extent,
                                int ranks, int slices) {
    struct schedule schedule = {
        .kind = kind, .extent = extent, .ranks = ranks, .span = {0, extent}, .chunk_slices = slices};
    if (kind == SCHEDULE_RESIDENT) {
        cut_resident(&schedule, needs);
    } else {
        (kind == SCHEDULE_SLABS ? cut_slabs : cut_wavefront)(&schedule, needs);
        schedule.margin = needs->margin;
        schedule.wrap = ranks == 1 && needs->margin.behind == 0 ? needs->margin.ahead : 0;
    }
    schedule.chunk_slices = MIN(slices, schedule.slab_slices);
    schedule.rounds = howmany(schedule.slab_count, ranks);
    return schedule;
}

/* Slabs differ by at most one slice. Those from `slab_count` on are empty. */
static int slab_start(const struct schedule *schedule, int slab) {
    int64_t share = (int64_t)MIN(slab, schedule->slab_count) * range_length(schedule->span);
    return schedule->span.first + (int)(share / schedule->slab_count);
}

static struct time_range widened(struct time_range times, struct reach margin) {
    return range_length(times) ? (struct time_range){times.first - margin.behind, times.end + margin.ahead}
                               : times;
}

struct round schedule_round(const struct schedule *schedule, int rank, int number) {
    int slab = number * schedule->ranks + rank;
    struct time_range times = {slab_start(schedule, slab), slab_start(schedule, slab + 1)};
    if (schedule->kind == SCHEDULE_WAVEFRONT)
        return (struct round){{0, schedule->extent}, times, schedule->span.first};
    int origin = times.first - schedule->margin.behind - schedule->halo.behind;
    return (struct round){times, {origin, origin + schedule->ring}, origin};
}

struct time_range round_times(const struct round *round, struct reach margin, int lag) {
    return range_overlap(widened(round->own, margin),
                         (struct time_range){round->window.first - lag, round->window.end - lag});
}

struct chunk schedule_chunk(const struct schedule *schedule, int rank, int number) {
    bool is_resident = schedule->kind == SCHEDULE_RESIDENT;
    struct round round = schedule_round(schedule, rank, is_resident ? 0 : number);
    struct time_range times = round_times(&round, schedule->margin, 0);
    if (is_resident) {
        int first = times.first + number * schedule->chunk_slices;
        times = range_overlap(times, (struct time_range){first, first + schedule->chunk_slices});
    }
    return (struct chunk){times, range_overlap(times, round.own)};
}
