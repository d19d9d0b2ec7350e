#include "field/source/source.h"

#include "base/memory.h"
#include "field/history.h"

#include <stdio.h>
#include <stdlib.h>

const char *const source_kinds[] = {"point", "wall", "z2", "z4", "file", NULL};

unsigned source_placeholders(const struct source_set *set) {
    unsigned space = 1U << PLACEHOLDER_X | 1U << PLACEHOLDER_Y | 1U << PLACEHOLDER_Z;
    return 1U << PLACEHOLDER_SOURCE | 1U << PLACEHOLDER_SOURCE_STEP | 1U << PLACEHOLDER_FIELD |
           (set->kind == SOURCE_POINT ? space : 0) | (set->on_slice ? 1U << PLACEHOLDER_T : 0);
}

int source_record_vectors(const struct source *source, int record) {
    if (source->file)
        return source->file->fields[record].encoding.vectors;
    return source_is_unit(source->set) ? source->colors : source->set->spins;
}

int source_copies(const struct source *source) {
    return source_is_unit(source->set) ? source->set->spins : 1;
}

char *source_history(const struct source *source, const struct history *own) {
    const struct source_set *set = source->set;
    const int *at = source->at;
    char place[64] = "", momentum[128] = "", sites[32] = "", spins[32] = "", noise[64] = "";
    if (set->kind == SOURCE_POINT)
        snprintf(place, sizeof place, " at=\"%d %d %d %d\"", at[0], at[1], at[2], at[TIME]);
    else if (set->on_slice)
        snprintf(place, sizeof place, " t=\"%d\"", at[TIME]);
    if (set->momentum)
        snprintf(momentum, sizeof momentum, " momentum=\"%s\"", set->momentum);
    if (set->sites)
        snprintf(sites, sizeof sites, " sites=\"%s\"", set->sites);
    if (set->spins)
        snprintf(spins, sizeof spins, " spins=\"%d\"", set->spins);
    if (source_is_noise(set))
        snprintf(noise, sizeof noise, " seed=\"%ld\" index=\"%ld\"", set->seed, source->index);
    char *links = history_text(source->call->history), *children = history_text(own);
    char *history = text_format("%s<source type=\"%s\"%s%s%s%s%s>%s</source>", links, source_kinds[set->kind],
                                place, momentum, sites, spins, noise, children);
    free(links);
    free(children);
    return history;
}
