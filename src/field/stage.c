#include "field/stage.h"

#include "base/memory.h"
#include "base/stop.h"
#include "field/slab.h"

#include <stdlib.h>
#include <string.h>

/* One row for each element: `row` names the `struct stage_type row_type` of its file. */
#define STAGE_TABLE(ROW)                                                                                     \
    ROW(ape)                                                                                                 \
    ROW(stout)                                                                                               \
    ROW(hyp)                                                                                                 \
    ROW(hex)                                                                                                 \
    ROW(flow)                                                                                                \
    ROW(plaquette)                                                                                           \
    ROW(topology)                                                                                            \
    ROW(polyakov)                                                                                            \
    ROW(wilson_loops)                                                                                        \
    ROW(write_gauge)                                                                                         \
    ROW(repeat)                                                                                              \
    ROW(branch)                                                                                              \
    ROW(source)                                                                                              \
    ROW(wuppertal)                                                                                           \
    ROW(norm)                                                                                                \
    ROW(radius)                                                                                              \
    ROW(overlap)                                                                                             \
    ROW(write_source)

#define DECLARE(row) extern const struct stage_type row##_type;
STAGE_TABLE(DECLARE)
#define ADDRESS(row) &row##_type,
static const struct stage_type *const types[] = {STAGE_TABLE(ADDRESS) NULL};

const struct stage_type *stage_type_named(const char *name) {
    const struct stage_type *const *type = types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

bool action_run(struct action *action, struct slab *slab) {
    bool ok = keep_going(slab->failure) && action->stage->type->run(action, slab) &&
              slab->device->wait(slab->failure);
    slab_charge(slab, &action->seconds);
    return ok;
}

bool action_fail(const struct action *action, struct failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    struct failure placed = {0};
    element_fail(action->stage->element, &placed, "%s", text);
    free(text);
    return fail(failure, FAILURE_DATA, "%s", placed.message);
}
