#include "field/source/source.h"

#include "base/memory.h"
#include "field/history.h"

#include <stdio.h>
#include <stdlib.h>

const char *const source_kinds[] = {"point", "wall", "z2", "z4", "file", NULL};
const char *const index_names[] = {"spin", "color", "parity", "time", NULL};

unsigned source_placeholders(const struct source_set *set) {
    unsigned space = 1U << PLACEHOLDER_X | 1U << PLACEHOLDER_Y | 1U << PLACEHOLDER_Z;
    return 1U << PLACEHOLDER_SOURCE | 1U << PLACEHOLDER_SOURCE_STEP | 1U << PLACEHOLDER_FIELD |
           (set->kind == SOURCE_POINT ? space : 0) | (set->on_slice ? 1U << PLACEHOLDER_T : 0);
}

bool tells_drawn_points_apart(const struct source_set *set, unsigned placeholders) {
    return set->drawn_points < 2 || placeholders >> PLACEHOLDER_SOURCE & 1 ||
           (placeholders & COORDINATE_PLACEHOLDERS) == COORDINATE_PLACEHOLDERS;
}

struct field_counts source_field_counts(const struct source_set *set, int colors) {
    unsigned split = set->diluted | set->diagonal;
    return (struct field_counts){split & INDEX_PARITY ? 2 : 1, split & INDEX_SPIN ? set->spins : 1,
                                 split & INDEX_COLOR ? colors : 1};
}

int source_set_fields(const struct source_set *set, int colors) {
    struct field_counts counts = source_field_counts(set, colors);
    return counts.parities * counts.spins * counts.colors;
}

int source_copies(const struct source *source) {
    return source->set->diagonal & INDEX_SPIN ? source->set->spins : 1;
}

/* In the order of `struct noise_pattern`. */
int generated_vector(const struct source *source, int field, int spin) {
    struct field_counts counts = source_field_counts(source->set, source->colors);
    int spins = source->set->spins / source_copies(source), parity = field / counts.colors / counts.spins;
    if (counts.spins > 1 && spin != field / counts.colors % counts.spins)
        return -1;
    return (parity * counts.colors + field % counts.colors) * spins + spin % spins;
}

int source_record_vectors(const struct source *source, int record) {
    if (source->file)
        return source->file->fields[record].encoding.vectors;
    struct field_counts counts = source_field_counts(source->set, source->colors);
    return counts.parities * counts.colors * source->set->spins / source_copies(source);
}

struct index_text index_text(unsigned indices) {
    struct index_text words = {""};
    for (char *end = words.text; indices; indices &= indices - 1)
        end = stpcpy(stpcpy(end, *words.text ? " " : ""), index_names[__builtin_ctz(indices)]);
    return words;
}

static void print_noise(const struct source *source, FILE *out) {
    const struct source_set *set = source->set;
    fprintf(out, " seed=\"%ld\" index=\"%ld\"", set->seed, source->noise_index);
    if (set->diluted)
        fprintf(out, " dilution=\"%s\"", index_text(set->diluted).text);
    if (set->diagonal)
        fprintf(out, " diagonal=\"%s\"", index_text(set->diagonal).text);
}

char *source_history(const struct source *source, const struct history *own) {
    const struct source_set *set = source->set;
    const int *at = source->at;
    char *links = history_text(source->call->history), *children = history_text(own), *history = NULL;
    size_t bytes = 0;
    FILE *out = required(open_memstream(&history, &bytes));
    fprintf(out, "%s<source type=\"%s\"", links, source_kinds[set->kind]);
    if (set->kind == SOURCE_POINT)
        fprintf(out, " at=\"%d %d %d %d\"", at[0], at[1], at[2], at[TIME]);
    else if (set->on_slice)
        fprintf(out, " t=\"%d\"", at[TIME]);
    if (set->momentum)
        fprintf(out, " momentum=\"%s\"", set->momentum);
    if (set->sites)
        fprintf(out, " sites=\"%s\"", set->sites);
    if (set->spins)
        fprintf(out, " spins=\"%d\"", set->spins);
    if (source_is_noise(set))
        print_noise(source, out);
    fprintf(out, ">%s</source>", children);
    free(links);
    free(children);
    return required(fclose(out) == 0 ? history : NULL);
}
