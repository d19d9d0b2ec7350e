/* Closed loops of links: plaquettes, and Wilson and Polyakov loops. backend.h defines each. */
#pragma once

#include "site/place.h"

/* Re Tr(a b^+). In SU(3) the last diagonal element is the conjugated minor of the others. */
SITE_FN lane real_trace(group a, group b) {
    cplx first = inner(a.row[0], b.row[0]);
#if NC == 3
    cplx second = inner(a.row[1], b.row[1]);
    cplx minor =
        add_times(times(first, second), negative(inner(a.row[0], b.row[1])), inner(a.row[1], b.row[0]));
    return first.re + second.re + minor.re;
#else
    return 2 * first.re;
#endif
}

/* The loop whose sides are the fields `one` and `other`, which span the hops of the same names. */
SITE_FN lane loop_trace(const void *one, struct hop one_span, const void *other, struct hop other_span,
                        const struct place *at) {
    return real_trace(product(link_at(one, at, hop_here()), matrix_at(other, at, one_span)),
                      product(link_at(other, at, hop_here()), matrix_at(one, at, other_span)));
}

SITE_FN void plaquette_site(const void *task, const struct place *at, struct partial_sums *partial) {
    void *const *links = ((const struct links *)task)->along;
    lane spatial = lane_of(0), temporal = lane_of(0);
    ROLLED
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++) {
        int nu = mu == 2 ? 0 : mu + 1;
        struct hop ahead = hop_along(at, mu, 1);
        spatial += loop_trace(links[mu], ahead, links[nu], hop_along(at, nu, 1), at);
        temporal += loop_trace(links[mu], ahead, links[TIME], hop_along(at, TIME, 1), at);
    }
    sums_add(partial, PLAQUETTE_SPATIAL, spatial);
    sums_add(partial, PLAQUETTE_TEMPORAL, temporal);
}

struct wilson_task {
    struct links lines;
    int span[DIRECTIONS]; /* below the extent */
};

SITE_FN void wilson_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct wilson_task *loop = (const struct wilson_task *)task;
    ROLLED
    for (int mu = 0; mu < SPACE_DIRECTIONS; mu++)
        sums_add(partial, 0,
                 loop_trace(loop->lines.along[mu], hop_along(at, mu, loop->span[mu]), loop->lines.along[TIME],
                            hop_along(at, TIME, loop->span[TIME]), at));
}

/* line <- `shorter` (or 1, at the start) times `count` links along mu, beginning `offset` sites away. */
struct line_task {
    void *line;
    const void *shorter, *links;
    int mu, offset, count, extent;
    bool start;
};

SITE_FN group extended_line(const struct line_task *task, const struct place *at) {
    int offset = task->offset;
    group line = task->start ? group_unit() : link_at(task->shorter, at, hop_here());
    LOADS_AHEAD
    for (int n = 0; n < task->count; n++) {
        line = product(line, matrix_at(task->links, at, hop_along(at, task->mu, offset)));
        offset = offset + 1 == task->extent ? 0 : offset + 1;
    }
    return line;
}

SITE_FN void line_site(const void *task, const struct place *at, struct partial_sums *partial) {
    (void)partial;
    const struct line_task *line = (const struct line_task *)task;
    link_store(line->line, at, extended_line(line, at));
}

SITE_FN void sums_trace(struct partial_sums *partial, group line, mask counted) {
    cplx sum = cplx_choose(counted, trace(completed(line)), cplx_real(0));
    sums_add(partial, COMPLEX_RE, sum.re);
    sums_add(partial, COMPLEX_IM, sum.im);
}

SITE_FN void polyakov_time_site(const void *task, const struct place *at, struct partial_sums *partial) {
    struct line_task line = *(const struct line_task *)task;
    line.mu = TIME;
    group result = extended_line(&line, at);
    link_store(line.line, at, result);
    sums_trace(partial, result, lane_of(0) < 1);
}

SITE_FN void polyakov_space_site(const void *task, const struct place *at, struct partial_sums *partial) {
    const struct line_task *line = (const struct line_task *)task;
    lane position = lane_of(0);
    EACH_LANE(l)
        lane_set(&position, l, (real)coordinate(at, l, line->mu));
    if (any_set(position == 0))
        sums_trace(partial, extended_line(line, at), position == 0);
}
