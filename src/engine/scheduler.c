#include "engine/scheduler.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/stop.h"
#include "engine/collective.h"
#include "engine/halo.h"
#include "engine/validate.h"
#include "field/transfers.h"

#include <stdlib.h>
#include <sys/param.h>

/* The device is given no more at once, so that a signal or a fault is soon noticed. */
enum { PASSES_PER_CHECK = 32 };

struct scheduler {
    struct slab slab; /* first, so that each points to the other */
    struct config_run *run;
    const struct schedule *schedule;
    char *memory;
    struct halo *halo;
    long passes_done;
    bool has_launched; /* since the last check */

    /* These begin anew with each round. */
    struct round round;
    struct field_pool pool;
    struct wavefront wavefront;

    /* The pass under way. */
    struct action *action;
    long index;
};

static char *memory_part(const struct scheduler *scheduler, enum memory_part part) {
    return scheduler->memory + memory_offset(&scheduler->run->memory, part);
}

static void give_fields(const struct scheduler *scheduler, struct links *groups, field_set names,
                        const int16_t *fields) {
    char *memory = memory_part(scheduler, MEMORY_FIELDS);
    while (names) {
        int name = take_name(&names);
        groups[name / DIRECTIONS].along[name % DIRECTIONS] =
            memory + (size_t)fields[name] * scheduler->run->memory.field_bytes;
    }
}

static bool is_wanted(const struct scheduler *scheduler, int time) {
    return !scheduler->action->is_partial ||
           scheduler->run->needs.is_wanted[modulo(time, scheduler->schedule->extent)];
}

/* On each run of the times that is of use. */
static bool launch(struct scheduler *scheduler, struct time_range times) {
    struct action *action = scheduler->action;
    struct time_range *run = &scheduler->slab.times;
    if (range_length(action->times))
        times = range_overlap(times, action->times);
    for (int time = times.first; time < times.end; time = run->end + 1) {
        for (*run = (struct time_range){time, time}; run->end < times.end && is_wanted(scheduler, run->end);)
            run->end++;
        scheduler->has_launched |= range_length(*run) > 0;
        if (range_length(*run) &&
            !action_pass(action, scheduler->index)->launch(action, &scheduler->slab, scheduler->index))
            return false;
    }
    return true;
}

struct relay {
    struct scheduler *scheduler;
    struct time_range times;
    void *state;
    size_t bytes;
};

static void take_turn(void *context) {
    const struct relay *relay = context;
    struct slab *slab = &relay->scheduler->slab;
    if (ranks_index() > 0)
        fill_from_host(slab->device, slab->state, relay->state, relay->bytes, slab->failure);
    launch(relay->scheduler, relay->times);
    drain_to_host(slab->device, relay->state, slab->state, relay->bytes, slab->failure);
}

/* The state goes from rank to rank, and back to the first for the next round. */
static bool launch_in_turn(struct scheduler *scheduler, struct time_range times) {
    struct slab *slab = &scheduler->slab;
    if (!config_run_agree(scheduler->run))
        return false;
    size_t bytes = action_workspace(scheduler->action, &slab->shape).state;
    struct relay relay = {scheduler, times, allocate(1, bytes), bytes};
    ranks_relay(relay.state, bytes, take_turn, &relay);
    if (ranks_index() == 0)
        fill_from_host(slab->device, slab->state, relay.state, bytes, slab->failure);
    free(relay.state);
    return !slab->failure->kind;
}

/* Results come in the order of time, so only a pass without them can take its interior first. */
static bool launch_with_halo(struct scheduler *scheduler, const struct pass *pass, struct time_range times) {
    bool is_under_way = false;
    if (scheduler->halo && !halo_start(scheduler->halo, &scheduler->pool, pass, &is_under_way))
        return false;
    struct time_range interior = {times.first + pass->reach.behind, times.end - pass->reach.ahead};
    bool can_be_cut = !pass->has_results && !pass->temporaries && !scheduler->action->needs_whole_lattice;
    if (is_under_way && can_be_cut && range_length(interior)) {
        bool ok = launch(scheduler, interior);
        halo_finish(scheduler->halo);
        return ok && launch(scheduler, (struct time_range){times.first, interior.first}) &&
               launch(scheduler, (struct time_range){interior.end, times.end});
    }
    if (is_under_way)
        halo_finish(scheduler->halo);
    return pass->is_sequential && ranks_count() > 1 ? launch_in_turn(scheduler, times)
                                                    : launch(scheduler, times);
}

static void report_progress(struct slab *slab, double share) {
    const struct scheduler *scheduler = (struct scheduler *)slab;
    const struct config_run *run = scheduler->run;
    double done = (double)scheduler->passes_done + share * (double)scheduler->action->inner_steps;
    if (run->task.progress)
        run->task.progress(run->task.context,
                           done / (double)run->needs.pass_count / scheduler->schedule->rounds);
}

static bool agree(struct slab *slab) {
    return config_run_agree(((struct scheduler *)slab)->run);
}

static bool check_action(struct scheduler *scheduler) {
    struct action *action = scheduler->action;
    if (!scheduler->has_launched)
        return true;
    scheduler->has_launched = false;
    if ((action->check && !action->check(action, &scheduler->slab)) ||
        !slab_charge(&scheduler->slab, &action->seconds))
        return false;
    report_progress(&scheduler->slab, 0);
    return true;
}

static bool run_pass(struct scheduler *scheduler, const struct pass *pass, struct reach margin) {
    struct slab *slab = &scheduler->slab;
    struct field_pool *pool = &scheduler->pool;
    int lag =
        scheduler->schedule->kind == SCHEDULE_WAVEFRONT ? wavefront_lag(&scheduler->wavefront, pass) : 0;
    struct time_range times = round_times(&scheduler->round, margin, lag);
    if (!keep_going(slab->failure) || (pass->is_between_steps && !check_action(scheduler)))
        return false;
    pool_begin_pass(pool, pass);
    give_fields(scheduler, slab->in, pass->reads, pool->in);
    give_fields(scheduler, slab->out, pass->writes | pass->temporaries, pool->out);
    bool ok = launch_with_halo(scheduler, pass, times);
    pool_end_pass(pool, pass);
    return ok && (!pass->is_between_steps || slab_charge(slab, &scheduler->action->between_steps_seconds));
}

static bool move_on(struct scheduler *scheduler, const struct pass *pass) {
    struct action *action = scheduler->action;
    struct course course = {.next = scheduler->index + 1};
    if (action->steer && scheduler->schedule->kind == SCHEDULE_RESIDENT &&
        ((pass->has_results && !share_totals(scheduler->run)) ||
         !action->steer(action, &scheduler->slab, scheduler->index, &course)))
        return false;
    if (course.takes_back)
        pool_take_back(&scheduler->pool);
    scheduler->passes_done += course.next - scheduler->index;
    scheduler->index = course.next;
    return true;
}

static bool run_action(struct scheduler *scheduler, struct action *action) {
    struct reach needed = action->margin;
    scheduler->action = action;
    scheduler->index = 0;
    bool is_resident = scheduler->schedule->kind == SCHEDULE_RESIDENT;
    for (long launched = 1; scheduler->index < action->pass_count; launched++) {
        const struct pass *pass = action_pass(action, scheduler->index);
        if (!run_pass(scheduler, pass, is_resident ? (struct reach){0, 0} : pass_margin(&needed, pass)) ||
            !move_on(scheduler, pass) || (launched % PASSES_PER_CHECK == 0 && !check_action(scheduler)))
            return false;
    }
    pool_end_action(&scheduler->pool);
    scheduler->passes_done += action->inner_steps;
    return check_action(scheduler);
}

static bool run_round(struct scheduler *scheduler, int number) {
    struct slab *slab = &scheduler->slab;
    const struct action_list *list = &scheduler->run->list;
    scheduler->round = schedule_round(scheduler->schedule, ranks_index(), number);
    scheduler->pool = (struct field_pool){0};
    scheduler->wavefront = (struct wavefront){0};
    slab->origin = scheduler->round.origin;
    slab->frontier = scheduler->round.window.end;
    slab->state = memory_part(scheduler, MEMORY_STATES);
    for (struct action *action = list->actions; action < list->actions + list->count;
         action += 1 + action->child_count) {
        pool_follow_branch(&scheduler->pool, action);
        if (action->is_idle)
            continue;
        if (!run_action(scheduler, action))
            return false;
        if (scheduler->schedule->rounds > 1 && scheduler->run->memory.parts[MEMORY_STATES])
            slab->state = (char *)slab->state + action_workspace(action, &slab->shape).state;
    }
    return true;
}

static void settle(void *totals) {
    totals_settle(totals);
}

static bool run_rounds(struct scheduler *scheduler) {
    struct totals *totals = &scheduler->run->totals;
    for (int number = 0; number < scheduler->schedule->rounds; number++) {
        if (!scheduler->run->failure.kind)
            run_round(scheduler, number);
        if (!config_run_agree(scheduler->run))
            return false;
        ranks_relay(totals->sums, totals->count * sizeof *totals->sums, settle, totals);
    }
    return true;
}

static void open_transfers(const struct scheduler *scheduler, const struct resources *resources) {
    struct config_run *run = scheduler->run;
    write_queue_open(&run->writes, resources->device, resources->writer, memory_part(scheduler, MEMORY_SLOTS),
                     run->memory.parts[MEMORY_SLOTS] / WRITE_SLOTS);
    run->reader = (struct slab_reader){.device = resources->device,
                                       .thread = resources->reader,
                                       .file = run->input,
                                       .schedule = scheduler->schedule,
                                       .raw = {.memory = memory_part(scheduler, MEMORY_RAW),
                                               .slice_bytes = stored_slice_bytes(run->input, 0),
                                               .slices = scheduler->schedule->raw_ring,
                                               .encoding = run->input->fields->encoding},
                                       .wrap = memory_part(scheduler, MEMORY_WRAP)};
    slab_reader_start(&run->reader);
}

bool scheduler_run(struct config_run *run, const struct resources *resources) {
    struct scheduler scheduler = {.run = run, .schedule = &run->memory.schedule, .memory = resources->memory};
    struct slab *slab = &scheduler.slab;
    run->totals = totals_create(run->needs.sum_count, ranks_count() > 1);
    *slab = (struct slab){
        .scratch = memory_part(&scheduler, MEMORY_SCRATCH),
        .sums = allocate((size_t)scheduler.schedule->ring * MAX_SLICE_SUMS, sizeof(struct sum)),
        .device = resources->device,
        .kernels = resources->grid->kernels,
        .grid = resources->grid,
        .services = {report_progress, ranks_index(), ranks_count(), agree, gather_sums, exchange_memory},
        .shape = run->memory.shape,
        .totals = &run->totals,
        .writes = &run->writes,
        .failure = &run->failure,
        .boundary = run->boundary,
        .ring = scheduler.schedule->ring,
        .clock = clock_seconds()};
    open_transfers(&scheduler, resources);
    scheduler.halo = halo_create(run, slab);

    bool ok = run_rounds(&scheduler);
    halo_destroy(scheduler.halo);
    if (ok) {
        ok = validate_inputs(run);
    } else {
        explain_bad_link(run);
        /* The next configuration finds the device idle, and no refused link left over. */
        slab->kernels->take_fault(slab->grid, &(struct link_fault){0});
    }
    slab_reader_stop(&run->reader);
    free(slab->sums);
    return ok;
}
