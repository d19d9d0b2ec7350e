#include "field/links/ends.h"

#include "job/parameters.h"

#include <limits.h>
#include <sys/param.h>

bool parameter_margin(struct stage *stage, struct margin *margin, struct failure *failure) {
    margin->given = -1;
    return !element_text(stage->element, "margin") ||
           parameter_integer(stage, "margin", 0, INT_MAX / 4, &margin->given, failure);
}

struct time_range slices_inside(enum boundary boundary, int extent, long distance) {
    return (struct time_range){(boundary == BOUNDARY_PADDED_SF) + (int)distance, extent - (int)distance};
}

static long margin_slices(struct margin margin, int extent) {
    return margin.given >= 0 ? margin.given : MAX(extent / 4, margin.least);
}

struct time_range bulk_slices(struct margin margin, enum boundary boundary, int extent) {
    return slices_inside(boundary, extent, margin_slices(margin, extent));
}

bool bulk_suffices(const struct action *action, struct margin margin, int needed,
                   const struct field_file *input, enum boundary boundary, struct failure *failure) {
    int extent = input->lattice.extent[TIME], slices = range_length(bulk_slices(margin, boundary, extent));
    if (boundary == BOUNDARY_PADDED_SF && input->is_pipe)
        return action_fail(action, failure,
                           "has taken slice 0 for a part of the lattice, but %s turns out to have HiRep's "
                           "Schroedinger-functional boundaries; read it from a file and not from a pipe",
                           input->path);
    return !has_ends(boundary) || slices >= needed ||
           action_fail(action, failure,
                       "needs %d time slice%s between the margins, but %s is not periodic in time, and a "
                       "margin of %ld at each end leaves %d of its %d; give a smaller margin%s",
                       needed, needed == 1 ? "" : "s", input->path, margin_slices(margin, extent), slices,
                       extent, needed == 1 ? "" : " or max-t");
}
