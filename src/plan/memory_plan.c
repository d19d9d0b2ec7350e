#include "plan/memory_plan.h"

#include "base/memory.h"
#include "base/size_text.h"
#include "field/transfers.h"

#include <sys/param.h>

/* A slab is kept small even where memory is ample, so that reading, computing and writing overlap; but large
 * enough to occupy the device, and to make the smearing of its margins a small part of the work. */
static const struct slab_policy {
    size_t input_bytes;
    /* From this many passes on, the time of computing matters beside that of reading, and of writing links.
     */
    long passes_like_reading, passes_like_writing;
    int slices_per_margin_slice;
} cpu_policy = {16 << 20, 8, 8, 12}, gpu_policy = {160 << 20, 8, 100, 4};

size_t memory_offset(const struct memory_plan *plan, enum memory_part part) {
    size_t offset = 0;
    for (enum memory_part before = 0; before < part; before++)
        offset += plan->parts[before];
    return offset;
}

struct workspace action_workspace(const struct action *action, const struct slab_shape *shape) {
    if (action->is_idle || !action->stage->type->workspace)
        return (struct workspace){0};
    struct workspace own = action->stage->type->workspace(action, shape);
    return (struct workspace){device_aligned(own.scratch), device_aligned(own.state),
                              device_aligned(own.write_slot)};
}

static int extent_of(const struct memory_request *request) {
    return request->input->lattice.extent[TIME];
}

static struct memory_plan lay_out(const struct memory_request *request, enum schedule_kind kind, int slices,
                                  int vectors) {
    const struct requirements *needs = request->needs;
    const struct action_list *list = request->list;
    size_t link_bytes = request->grid->link_slice_bytes, raw_bytes = stored_slice_bytes(request->input, 0);
    struct schedule schedule = schedule_create(kind, needs, extent_of(request), request->ranks, slices);
    struct memory_plan plan = {.schedule = schedule,
                               .shape = {request->grid, schedule.ring, schedule.chunk_slices, vectors,
                                         request->grids, request->device},
                               .field_bytes = device_aligned((size_t)schedule.ring * link_bytes)};
    size_t *parts = plan.parts;
    parts[MEMORY_FIELDS] = (size_t)needs->field_count * plan.field_bytes;
    parts[MEMORY_RAW] = device_aligned((size_t)schedule.raw_ring * raw_bytes);
    parts[MEMORY_WRAP] = device_aligned((size_t)schedule.wrap * raw_bytes);
    if (schedule.halo.behind || schedule.halo.ahead)
        parts[MEMORY_MESSAGES] = MESSAGE_BUFFERS * device_aligned((size_t)needs->message_slices * link_bytes);
    for (const struct action *action = list->actions; action < list->actions + list->count; action++) {
        struct workspace own = action_workspace(action, &plan.shape);
        parts[MEMORY_SLOTS] = MAX(parts[MEMORY_SLOTS], WRITE_SLOTS * own.write_slot);
        parts[MEMORY_SCRATCH] = MAX(parts[MEMORY_SCRATCH], own.scratch);
        /* A state has to last only if there is another round. */
        parts[MEMORY_STATES] =
            schedule.rounds > 1 ? parts[MEMORY_STATES] + own.state : MAX(parts[MEMORY_STATES], own.state);
    }
    plan.bytes = memory_offset(&plan, MEMORY_PARTS);
    return plan;
}

static int preferred_slices(const struct memory_request *request, enum schedule_kind kind) {
    const struct slab_policy *policy = request->device->is_gpu ? &gpu_policy : &cpu_policy;
    const struct requirements *needs = request->needs;
    size_t slices = policy->input_bytes / stored_slice_bytes(request->input, 0);
    long many = needs->writes_links ? policy->passes_like_writing : policy->passes_like_reading;
    size_t fills = needs->prefers_long_slabs ? 2 : kind != SCHEDULE_RESIDENT && needs->full_passes >= many;
    slices = MAX(slices, fills * request->device->filling_sites / slice_sites(&request->input->lattice));
    if (kind == SCHEDULE_SLABS)
        slices = MAX(slices, (size_t)(needs->smeared_margin * policy->slices_per_margin_slice));
    return (int)MAX(MIN(slices, (size_t)extent_of(request)), 1);
}

/* The largest plan of the kind within the budget, or else its smallest. Slabs shrink before batches do. */
static struct memory_plan fit(const struct memory_request *request, enum schedule_kind kind, size_t budget) {
    int low = 1, high = preferred_slices(request, kind);
    struct memory_plan plan = lay_out(request, kind, high, BATCH_VECTORS);
    if (plan.bytes <= budget)
        return plan;
    while (budget > 0 && low < high) {
        int middle = (low + high + 1) / 2;
        if (lay_out(request, kind, middle, BATCH_VECTORS).bytes <= budget)
            low = middle;
        else
            high = middle - 1;
    }
    for (int vectors = budget > 0 ? BATCH_VECTORS : 1; vectors > 0 && plan.bytes > budget; vectors /= 2)
        plan = lay_out(request, kind, low, vectors);
    return plan;
}

static bool is_possible(const struct memory_request *request, enum schedule_kind kind) {
    return schedule_is_possible(kind, request->needs, extent_of(request), request->ranks,
                                request->input->is_pipe);
}

static bool gains_by_streaming(const struct memory_request *request, enum schedule_kind kind) {
    const struct requirements *needs = request->needs;
    if (!is_possible(request, kind))
        return false;
    if (request->ranks > 1)
        return !needs->mixes_slices;
    struct memory_plan streaming = fit(request, kind, SIZE_MAX);
    /* With many steps of 4D smearing, the margins would be much of the work. */
    return streaming.schedule.ring < extent_of(request) &&
           (!needs->mixes_slices || (2 * needs->smeared_margin <= extent_of(request) &&
                                     streaming.bytes < fit(request, SCHEDULE_RESIDENT, SIZE_MAX).bytes));
}

/* A wavefront spares the margins, if there are any; but it holds more slices with every measurement between
 * smearings, and slabs do not. */
static enum schedule_kind preferred_kind(const struct memory_request *request) {
    const struct requirements *needs = request->needs;
    bool is_narrow = needs->held > 0 && needs->held <= 2 * (needs->margin.behind + needs->margin.ahead);
    enum schedule_kind first = is_narrow ? SCHEDULE_WAVEFRONT : SCHEDULE_SLABS;
    enum schedule_kind second = is_narrow ? SCHEDULE_SLABS : SCHEDULE_WAVEFRONT;
    return gains_by_streaming(request, first)    ? first
           : gains_by_streaming(request, second) ? second
                                                 : SCHEDULE_RESIDENT;
}

static bool refuse(const struct memory_plan *least, const struct memory_request *request,
                   struct failure *failure) {
    const struct requirements *needs = request->needs;
    bool is_resident = least->schedule.kind == SCHEDULE_RESIDENT;
    const char *reason = needs->whole_for_gauge       ? "Landau gauge takes the whole lattice at once"
                         : needs->needs_whole_lattice ? "an output takes the whole lattice at once"
                         : !is_resident || !needs->mixes_slices ? "even in the smallest slabs"
                         : request->input->is_pipe ? "4D smearing of a pipe holds the whole lattice"
                                                   : "a flow or many 4D steps hold the whole lattice";
    struct size_text needed = size_as_option(least->bytes);
    return fail(
        failure, FAILURE_DATA,
        "%s: the job needs %s of memory%s (%s), and the budget is %s. It would help to give --memory %s "
        "on a device that has that%s%s",
        request->input->path, needed.text, request->ranks > 1 ? " per rank" : "", reason,
        size_as_option(request->budget).text, needed.text,
        is_resident && needs->mixes_slices ? ", or to share the lattice among more ranks with --split" : "",
        needs->smaller_job                       ? needs->smaller_job
        : request->precision == PRECISION_DOUBLE ? ", or to use --precision single"
                                                 : "");
}

bool memory_plan_choose(struct memory_plan *plan, const struct memory_request *request,
                        struct failure *failure) {
    const enum schedule_kind kinds[] = {preferred_kind(request), SCHEDULE_WAVEFRONT, SCHEDULE_SLABS,
                                        SCHEDULE_RESIDENT};
    struct memory_plan least = {.bytes = SIZE_MAX};
    *plan = least;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!is_possible(request, kinds[i]))
            continue;
        struct memory_plan smallest = fit(request, kinds[i], 0);
        if (smallest.bytes < least.bytes)
            least = smallest;
        if (plan->bytes > request->budget || i == 0)
            *plan = smallest.bytes <= request->budget ? fit(request, kinds[i], request->budget) : least;
    }
    plan->least_bytes = least.bytes;
    return plan->bytes <= request->budget || refuse(plan, request, failure);
}
