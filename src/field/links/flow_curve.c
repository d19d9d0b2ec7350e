#include "field/links/flow_curve.h"

#include "base/memory.h"

#include <stdlib.h>

void flow_curve_add(struct flow_curve *curve, double time, double t2e) {
    const struct flow_curve *earlier = curve->earlier;
    if (curve->count == 0 && earlier && earlier->points[earlier->count - 1].t2e != t2e)
        curve->earlier = NULL;
    curve->points = grown(curve->points, curve->count, sizeof *curve->points);
    curve->points[curve->count++] = (struct curve_point){time, t2e};
}

void flow_curve_release(struct flow_curve *curve) {
    free(curve->points);
    free(curve->search);
}

static void search_along(struct scale_search *search, const struct flow_curve *curve) {
    for (size_t i = 0; i < curve->count; i++)
        scale_search_add(search, curve->points[i].time, curve->points[i].t2e);
}

/* The search to the end of `last`, from where an earlier one for this reference stopped. */
static struct scale_search search_through(struct flow_curve *last, double reference) {
    size_t count = 0;
    const struct flow_curve *searched = last;
    for (; searched && !(searched->search && searched->search->reference == reference);
         searched = searched->earlier)
        count++;
    const struct flow_curve **curves =
        (const struct flow_curve **)allocate(count, sizeof(struct flow_curve *));
    for (size_t i = 0; i < count; i++)
        curves[i] = i ? curves[i - 1]->earlier : last;
    struct scale_search search = searched ? *searched->search : scale_search_begin(reference);
    while (count > 0)
        search_along(&search, curves[--count]);
    free((void *)curves);
    if (last) {
        last->search = reallocate(last->search, 1, sizeof search);
        *last->search = search;
    }
    return search;
}

struct flow_scales flow_curve_scales(const struct flow_curve *curve, double reference) {
    struct scale_search search = search_through(curve->earlier, reference);
    search_along(&search, curve);
    return scale_search_result(&search, curve->has_long_steps);
}
