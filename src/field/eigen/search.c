#include "field/eigen/search.h"

#include "base/memory.h"
#include "base/stop.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { PROBE_DEGREE = 12, MOST_PROBES = 8, MOST_DEGREE = 2000, MOST_IDLE_TURNS = 16 };

/* What single precision allows one filter: to raise the top of the spectrum in a random column by FIRST_GAIN,
 * and to lower a residual by MOST_GAIN, leaving errors of ROUNDING. */
#define FIRST_GAIN 1e4
#define MOST_GAIN 1e5
#define ROUNDING 1e-7
#define MARGIN_OVER_ROUNDING 1e4

/* From this residual on, one more filter on the wanted columns will do. */
#define CLOSE_RESIDUAL 1e-6

void search_create(struct search *search) {
    size_t width = (size_t)search->basis.count;
    search->ritz = ritz_create(search->laplacian.slab->device, search->basis.count);
    search->values = allocate(width, sizeof *search->values);
    search->residuals = allocate(width, sizeof *search->residuals);
    search->degrees = allocate(width, sizeof *search->degrees);
}

void search_destroy(struct search *search) {
    ritz_destroy(&search->ritz, search->laplacian.slab->device);
    free(search->values);
    free(search->residuals);
    free(search->degrees);
}

static int block_of(const struct search *search) {
    return laplacian_block(search->laplacian.problem, &search->laplacian.slab->shape);
}

/* The basis spans all there is, and needs no filter. */
static bool is_complete(const struct eigenproblem *problem) {
    return (size_t)problem->width == problem->rows;
}

/* They go to the spare columns. */
static void find_residuals(struct search *search, int first, int end, struct ritz_scratch *scratch) {
    for (int block = block_of(search); first < end; first += block) {
        int count = MIN(block, end - first);
        laplacian_apply(&search->laplacian, columns_part(scratch->spare, first, count),
                        columns_part(search->basis, first, count), search->values + first,
                        search->residuals + first);
    }
}

static bool filter_and_project(struct search *search, int width, struct ritz_scratch *scratch) {
    for (int first = 0, block = block_of(search); first < width; first += block) {
        int count = MIN(block, width - first), degree = 0;
        for (int k = first; k < first + count; k++)
            degree = MAX(degree, search->degrees[k]);
        if (!keep_going(search->laplacian.slab->failure))
            return false;
        if (degree > 0)
            laplacian_filter(&search->laplacian, columns_part(search->basis, first, count),
                             columns_part(scratch->spare, first, count), search->values + first,
                             (struct chebyshev){search->cut, degree});
    }
    return ritz_begin(&search->ritz, &search->laplacian, columns_part(search->basis, 0, width), *scratch);
}

static bool start_at_random(struct search *search, enum search_state state, struct chebyshev filter,
                            struct ritz_scratch *scratch) {
    int width = state == SEARCH_PROBES ? 1 : search->basis.count;
    search->state = state;
    search->turns = 0;
    search->cut = filter.cut;
    for (int first = 0, block = block_of(search); first < width; first += block)
        laplacian_randomize(&search->laplacian, columns_part(search->basis, first, MIN(block, width - first)),
                            first);
    for (int k = 0; k < width; k++) {
        search->values[k] = filter.cut;
        search->degrees[k] = filter.degree;
    }
    find_residuals(search, 0, width, scratch);
    return filter_and_project(search, width, scratch);
}

bool search_begin(struct search *search, int time, struct ritz_scratch *scratch) {
    const struct eigenproblem *problem = search->laplacian.problem;
    search->time = time;
    search->slow_turns = search->idle_turns = 0;
    search->worst = search->best = HUGE_VAL;
    laplacian_load(&search->laplacian, time);
    if (is_complete(problem))
        return start_at_random(search, SEARCH_ITERATES, (struct chebyshev){0}, scratch);
    /* Even on random links, H reaches 2 sqrt(5). */
    return start_at_random(search, SEARCH_PROBES,
                           (struct chebyshev){value_of_hopping(problem, 4), PROBE_DEGREE}, scratch);
}

/* That raises a mode of this value by the `gain`. */
static int degree_for(double gain, double cut, double value) {
    return (int)fmax(0, fmin(ceil(acosh(fmax(gain, 1)) / chebyshev_rate(cut, value)), MOST_DEGREE));
}

/* The value of B that is as far below this one as `distance` would be on unit links. */
static double value_below(const struct eigenproblem *problem, double value, double distance) {
    double hopping = hopping_of_value(problem, value);
    return fmax(1, value_of_hopping(problem, hopping - distance * fabs(hopping) / 6));
}

/* A filtered column's value lies below the top by about its residual. A cut that is too high costs more than
 * one that is too low. */
static bool probe(struct search *search, struct ritz_scratch *scratch) {
    const struct eigenproblem *problem = search->laplacian.problem;
    double value = search->values[0], residual = search->residuals[0], top = value + residual;
    double cut = value_below(problem, top, 1.2 * problem->spread);
    if (residual <= (top - cut) / 4 || search->turns == MOST_PROBES)
        return start_at_random(search, SEARCH_ITERATES,
                               (struct chebyshev){cut, degree_for(FIRST_GAIN, cut, top)}, scratch);
    search->cut = fmax(value - residual, value / 2);
    search->degrees[0] = degree_for(FIRST_GAIN, search->cut, top);
    return filter_and_project(search, 1, scratch);
}

/* After the first filter, the last guard's value may still be far too low. If it is degenerate with a wanted
 * one, the cut must keep a gap; but if they are only close, that gap holds the search up, and is narrowed. */
static double choose_cut(const struct search *search) {
    const struct eigenproblem *problem = search->laplacian.problem;
    double last = search->values[problem->width - 1];
    double least_gap = ldexp(problem->spread / 32, -MIN(search->slow_turns, 8));
    return fmin(search->turns == 1 ? fmax(last, search->cut) : last,
                value_below(problem, search->values[problem->count - 1], least_gap));
}

/* By modes above the cut that have no column. A filter gains less against those, so none is then shortened.
 */
static bool is_held_up(const struct search *search) {
    return search->slow_turns > 2;
}

/* Each column holds as much of a higher mode as that mode's own column lacks, which must not swamp it. Even
 * what double precision leaves of it grows, and is rounded in single: that may hold the residual up. */
static int most_degree(const struct search *search) {
    double clean_gain = search->worst / (MARGIN_OVER_ROUNDING * DBL_EPSILON * ROUNDING);
    int most = is_held_up(search) ? degree_for(clean_gain, search->cut, search->values[0]) : MOST_DEGREE;
    for (int k = 0; k < search->laplacian.problem->count; k++) {
        double error = fmin(1, fmax(search->residuals[k] / (search->values[k] - search->cut), ROUNDING));
        most = MIN(most, degree_for(MOST_GAIN / error, search->cut, search->values[k]));
    }
    return most;
}

/* Guards get the degree of the last wanted column, unless they rest. */
static void choose_degrees(struct search *search, bool guards_rest) {
    const struct eigenproblem *problem = search->laplacian.problem;
    const double safety = 10;
    int most = is_complete(problem) ? 0 : most_degree(search);
    for (int k = 0; k < problem->count; k++) {
        double excess =
            laplacian_residual(problem, search->values[k], search->residuals[k]) / problem->tolerance;
        int degree = degree_for(is_held_up(search) ? MOST_GAIN : fmin(safety * excess, MOST_GAIN),
                                search->cut, search->values[k]);
        search->degrees[k] = 2 * excess <= 1 ? 0 : MIN(most, degree);
    }
    for (int k = problem->count; k < problem->width; k++)
        search->degrees[k] = guards_rest ? 0 : search->degrees[problem->count - 1];
}

static void judge(struct search *search) {
    const struct eigenproblem *problem = search->laplacian.problem;
    double before = search->worst;
    search->worst = 0;
    for (int k = 0; k < problem->count; k++) {
        double residual = laplacian_residual(problem, search->values[k], search->residuals[k]);
        search->worst = fmax(search->worst, isnan(residual) ? HUGE_VAL : residual);
    }
    search->slow_turns += search->worst >= before / 4;
    search->idle_turns = search->worst < search->best / 2 ? 0 : search->idle_turns + 1;
    search->best = search->idle_turns ? search->best : search->worst;
    if (search->worst <= problem->tolerance && ritz_is_orthonormal(&search->ritz, problem->count))
        search->state = SEARCH_IS_DONE;
    else if (search->idle_turns > MOST_IDLE_TURNS)
        search->state = SEARCH_HAS_FAILED;
}

/* While the guards rest, the nearest still take part in the rotation. */
static bool iterate(struct search *search, struct ritz_scratch *scratch) {
    const struct eigenproblem *problem = search->laplacian.problem;
    judge(search);
    if (search->state != SEARCH_ITERATES)
        return true;
    bool guards_rest = search->worst < CLOSE_RESIDUAL && search->ritz.order == problem->width &&
                       !is_held_up(search) && !is_complete(problem);
    int width =
        guards_rest ? MIN(problem->width, problem->count + MAX(4, problem->count / 8)) : problem->width;
    search->cut = choose_cut(search);
    choose_degrees(search, guards_rest);
    /* A guard below the cut is filtered as if its value were the cut. */
    for (int k = problem->count; k < width; k++)
        search->values[k] = fmax(search->values[k], search->cut);
    find_residuals(search, problem->count, width, scratch);
    return filter_and_project(search, width, scratch);
}

bool search_take_turn(struct search *search, struct ritz_scratch *scratch) {
    struct slab *slab = search->laplacian.slab;
    struct columns basis = search->basis;
    int order = search->ritz.order;
    if (!ritz_finish(&search->ritz, slab, basis, *scratch))
        return false;
    if (!search->ritz.is_solved) {
        search->state = SEARCH_HAS_FAILED;
        return true;
    }
    if (order == basis.count) {
        search->basis = scratch->spare;
        scratch->spare = basis;
    } else {
        slab->device->copy(basis.data, scratch->spare.data,
                           (size_t)order * basis.stride * sizeof(double complex));
    }
    for (int k = 0; k < order; k++)
        search->values[k] = search->ritz.values[k];
    search->turns++;
    find_residuals(search, 0, search->state == SEARCH_PROBES ? 1 : search->laplacian.problem->count, scratch);
    return search->state == SEARCH_PROBES ? probe(search, scratch) : iterate(search, scratch);
}
