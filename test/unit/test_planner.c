#include "plan/memory_plan.h"

#include "base/memory.h"
#include "field/pool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define APE "<ape alpha='0.5' steps='3'/>"
#define APE_4D "<ape alpha='0.5' steps='3' links='all'/>"
#define HYP "<hyp alpha1='0.75' alpha2='0.6' alpha3='0.3'/>"
#define FLOW "<flow time='0.02' step='0.02'/>"
#define PLAQUETTE "<plaquette/>"
#define POINT "<source at='0 0 0 5'><wuppertal alpha='1'/><norm/></source>"
#define LOOPS "<wilson-loops max-r='1' max-t='3'/>"

enum { EXTENT = 24 };

/* A job, planned for a file that does not exist. */
struct planned {
    struct plan *plan;
    struct stored_field links;
    struct field_file input;
    struct action_list list;
    struct requirements needs;
    struct grids grids;
    struct grid *grid;
};

static struct planned *plan_job(const char *stages, int extent) {
    struct planned *job = allocate(1, sizeof *job);
    struct failure failure = {0};
    job->links.encoding = (struct encoding){.precision = PRECISION_DOUBLE, .rows = 3};
    job->input = (struct field_file){
        .path = "conf", .lattice = {{32, 32, 32, extent}, 3}, .field_count = 1, .fields = &job->links};
    job->plan = plan_create(&(struct job_text){.stages = stages}, 0, &failure);
    assert_string_equal(failure.message, "");
    assert_true(action_list_create(&job->list, job->plan,
                                   (struct list_subject){.name = "conf", .lattice.colors = 3}, &failure));
    action_add_pass(job->list.actions, (struct pass){.writes = ALL_LINKS}, NULL);
    assert_true(
        action_list_prepare(&job->list, &(struct preparation){.input = &job->input}, &job->needs, &failure));
    assert_true(grids_provide(&job->grids, cpu_open(1), &job->input.lattice, 12, job->needs.partitions));
    job->grid = grid_of(&job->grids, PARTITION_NONE, PRECISION_DOUBLE);
    return job;
}

static void release(struct planned *job) {
    grids_release(&job->grids);
    free(job->needs.is_wanted);
    action_list_destroy(&job->list);
    plan_destroy(job->plan);
    free(job);
}

static struct memory_plan choose(const struct planned *job, int ranks, size_t budget) {
    struct memory_request request = {&job->list,       &job->needs, &job->input, job->grid, &job->grids,
                                     PRECISION_DOUBLE, cpu_open(1), ranks,       budget};
    struct memory_plan plan;
    bool fits = memory_plan_choose(&plan, &request, &(struct failure){0});
    assert_int_equal(fits, plan.bytes <= budget);
    return plan;
}

static void counts_fields_and_margins(void **state) {
    (void)state;
    static const struct {
        const char *stages;
        int fields, behind, ahead;
    } cases[] = {
        {PLAQUETTE, 4, 0, 1},
        {APE PLAQUETTE, 7, 0, 1},
        {APE_4D PLAQUETTE, 8, 3, 4},
        {HYP PLAQUETTE, 28, 3, 4},
        {FLOW, 12, 3, 5},
        {APE LOOPS, 8, 0, 3},
        {"<branch>" APE PLAQUETTE "</branch>" PLAQUETTE, 10, 0, 1},
        {PLAQUETTE HYP, 4, 0, 1},
        {APE "<polyakov/>", 4, 0, 0},
        {HYP "<source type='z2' seed='1'><norm/></source>", 4, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct planned *job = plan_job(cases[i].stages, EXTENT);
        assert_int_equal(job->needs.field_count, cases[i].fields);
        assert_int_equal(job->needs.margin.behind, cases[i].behind);
        assert_int_equal(job->needs.margin.ahead, cases[i].ahead);
        release(job);
    }
}

static void smears_only_the_slices_of_sources(void **state) {
    (void)state;
    struct planned *job = plan_job(APE PLAQUETTE APE POINT "<polyakov/>", EXTENT);
    assert_false(job->list.actions[1].is_partial);
    assert_true(job->list.actions[3].is_partial);
    for (int time = 0; time < EXTENT; time++)
        assert_int_equal(job->needs.is_wanted[time], time == 5);
    release(job);
}

static void streams_where_that_gains(void **state) {
    (void)state;
    static const struct {
        const char *stages;
        int ranks;
        enum schedule_kind kind;
    } cases[] = {
        {APE PLAQUETTE, 1, SCHEDULE_WAVEFRONT},
        {HYP PLAQUETTE, 1, SCHEDULE_WAVEFRONT},
        {"<repeat times='20'>" APE PLAQUETTE "</repeat>", 1, SCHEDULE_SLABS},
        {"<flow time='1' step='0.02'/>", 1, SCHEDULE_RESIDENT},
        {APE PLAQUETTE, 3, SCHEDULE_SLABS},
        {HYP PLAQUETTE, 3, SCHEDULE_RESIDENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct planned *job = plan_job(cases[i].stages, EXTENT);
        assert_int_equal(choose(job, cases[i].ranks, SIZE_MAX).schedule.kind, cases[i].kind);
        release(job);
    }
}

static void fits_every_budget_from_the_least_on(void **state) {
    (void)state;
    static const char *const jobs[] = {APE LOOPS POINT, APE_4D APE_4D APE_4D PLAQUETTE, FLOW "<polyakov/>"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct planned *job = plan_job(jobs[i], EXTENT);
        for (int ranks = 1; ranks <= 3; ranks++) {
            struct memory_plan ample = choose(job, ranks, SIZE_MAX);
            assert_int_equal(choose(job, ranks, ample.least_bytes - 1).bytes, ample.least_bytes);
            for (size_t budget = ample.least_bytes; budget < ample.bytes; budget += budget / 16)
                assert_in_range(choose(job, ranks, budget).bytes, ample.least_bytes, budget);
        }
        release(job);
    }
}

/* A dry run of a schedule, in which a slice of a field holds its time and the number of the pass that made
 * it. */
struct dry_run {
    const struct schedule *schedule;
    struct round round;
    struct field_pool pool;
    int maker[MAX_FIELDS]; /* of each field's current contents */
    struct content {
        int maker, time;
    } slices[64][4 * EXTENT];
    int next_result[256]; /* by pass */
};

static struct content *slice_of(struct dry_run *run, int field, int time) {
    return &run->slices[field][modulo(time - run->round.origin, run->schedule->ring)];
}

static int depth_of(struct halo_fields fields, int name, int reach) {
    return fields.further >> name & 1 ? reach : (int)(fields.next >> name & 1);
}

static void write_slices(struct dry_run *run, field_set names, struct time_range times, int number) {
    while (names) {
        int field = run->pool.out[take_name(&names)];
        run->maker[field] = number;
        for (int time = times.first; time < times.end; time++)
            *slice_of(run, field, time) = (struct content){number, time};
    }
}

static void run_dry(struct dry_run *run, const struct pass *pass, struct time_range times, int number) {
    pool_begin_pass(&run->pool, pass);
    write_slices(run, pass->writes, times, number);
    if (range_length(times))
        write_slices(run, pass->temporaries, (struct time_range){times.first, times.end + pass->reach.ahead},
                     number);
    for (field_set rest = range_length(times) ? pass->reads : 0; rest;) {
        int name = take_name(&rest), field = run->pool.in[name];
        int end = times.end + depth_of(pass->ahead, name, pass->reach.ahead);
        for (int time = times.first - depth_of(pass->behind, name, pass->reach.behind); time < end; time++) {
            assert_int_equal(slice_of(run, field, time)->maker, run->maker[field]);
            assert_int_equal(slice_of(run, field, time)->time, time);
        }
    }
    if (pass->has_results && range_length(times)) {
        assert_int_equal(times.first, run->next_result[number]);
        run->next_result[number] = times.end;
    }
    pool_end_pass(&run->pool, pass);
}

static void run_round_dry(struct dry_run *run, const struct action_list *list, bool is_last) {
    struct wavefront wavefront = {0};
    int number = 0;
    run->pool = (struct field_pool){0};
    for (const struct action *action = list->actions; action < list->actions + list->count; action++) {
        struct reach needed = action->margin;
        pool_follow_branch(&run->pool, action);
        for (long i = 0; !action->is_idle && i < action->pass_count; i++) {
            const struct pass *pass = action_pass(action, i);
            int lag = run->schedule->kind == SCHEDULE_WAVEFRONT ? wavefront_lag(&wavefront, pass) : 0;
            run_dry(run, pass, round_times(&run->round, pass_margin(&needed, pass), lag), ++number);
            assert_true(!is_last || !pass->has_results || run->next_result[number] == EXTENT);
        }
    }
}

static char *random_stages(unsigned short seed[3], int depth) {
    static const char *const stages[] = {
        APE,       APE_4D, HYP,           FLOW,
        PLAQUETTE, LOOPS,  "<topology/>", "<stout rho='0.05' links='all' epsilon='0'/>"};
    char *text = text_copy("");
    for (long count = 1 + nrand48(seed) % 3; count > 0; count--) {
        char *inner = depth < 2 && nrand48(seed) % 4 == 0 ? random_stages(seed, depth + 1) : NULL;
        char *longer = inner ? text_format("%s<branch>%s</branch>", text, inner)
                             : text_format("%s%s", text, stages[(size_t)nrand48(seed) % COUNT_OF(stages)]);
        free(inner);
        free(text);
        text = longer;
    }
    return text;
}

static void every_pass_reads_what_its_maker_wrote(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    int tried = 0;
    for (int trial = 0; trial < 400; trial++) {
        char *stages = random_stages(seed, 0);
        struct planned *job = plan_job(stages, EXTENT);
        enum schedule_kind kind = trial % 2 ? SCHEDULE_WAVEFRONT : SCHEDULE_SLABS;
        int ranks = kind == SCHEDULE_SLABS ? 1 + trial / 2 % 3 : 1;
        if (schedule_is_possible(kind, &job->needs, EXTENT, ranks, false)) {
            struct schedule schedule =
                schedule_create(kind, &job->needs, EXTENT, ranks, 1 + (int)(nrand48(seed) % 9));
            struct dry_run *run = allocate(1, sizeof *run);
            run->schedule = &schedule;
            for (int slab = 0; slab < schedule.slab_count; slab++) {
                run->round = schedule_round(&schedule, slab % ranks, slab / ranks);
                run_round_dry(run, &job->list, slab + 1 == schedule.slab_count);
                assert_int_equal(run->pool.count, job->needs.field_count);
            }
            free(run);
            tried++;
        }
        release(job);
        free(stages);
    }
    assert_true(tried > 300);
}

static void chunks_count_every_slice_once(void **state) {
    (void)state;
    struct planned *job = plan_job(HYP LOOPS, EXTENT);
    for (int trial = 0; trial < 3 * 5 * EXTENT; trial++) {
        enum schedule_kind kind = (enum schedule_kind)(trial % 3);
        int ranks = kind == SCHEDULE_WAVEFRONT ? 1 : 1 + trial / 3 % 5, counts[EXTENT] = {0};
        struct schedule schedule = schedule_create(kind, &job->needs, EXTENT, ranks, 1 + trial / 15);
        for (int rank = 0; rank < ranks; rank++)
            for (int number = 0; range_length(schedule_chunk(&schedule, rank, number).times); number++) {
                struct chunk chunk = schedule_chunk(&schedule, rank, number);
                assert_true(range_length(chunk.times) <= schedule.raw_ring);
                for (int time = chunk.own.first; time < chunk.own.end; time++)
                    counts[time]++;
            }
        for (int time = 0; time < EXTENT; time++)
            assert_int_equal(counts[time], 1);
    }
    release(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_fields_and_margins),
        cmocka_unit_test(smears_only_the_slices_of_sources),
        cmocka_unit_test(streams_where_that_gains),
        cmocka_unit_test(fits_every_budget_from_the_least_on),
        cmocka_unit_test(every_pass_reads_what_its_maker_wrote),
        cmocka_unit_test(chunks_count_every_slice_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
