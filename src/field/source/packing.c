#include "field/source/packing.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

/* A field of the source: number `index` of a record, whose vectors begin at `first_vector`. */
struct fermion {
    struct encoding encoding;
    int first_vector, index;
};

int stored_field_count(const struct field_file *file) {
    int count = 0;
    for (int i = 0; i < file->field_count; i++)
        count +=
            file->fields[i].is_source ? 0 : file->fields[i].encoding.vectors / file->fields[i].encoding.spins;
    return count;
}

int source_field_count(const struct source *source) {
    return source->file ? stored_field_count(source->file) : source_set_fields(source->set, source->colors);
}

int source_spins(const struct source *source) {
    if (!source->file)
        return source->set->spins;
    for (int i = 1; i < source->record_count; i++)
        if (source->file->fields[i].encoding.spins != source->file->fields->encoding.spins)
            return 0;
    return source->file->fields->encoding.spins;
}

/* Where one spin of a record's field stands among the record's vectors. */
static int vector_place(const struct encoding *encoding, int colors, int field, int spin) {
    int spins = encoding->spins, per_propagator = spins * colors;
    if (!encoding->propagator)
        return field * spins + spin;
    return (field / per_propagator * spins + spin) * per_propagator + field % per_propagator;
}

/* Its place among the source's vectors; -1 where it is zero. */
static int source_vector(const struct source *source, const struct fermion *fermion, int spin) {
    if (!source->file)
        return generated_vector(source, fermion->index, spin);
    return fermion->first_vector + vector_place(&fermion->encoding, source->colors, fermion->index, spin);
}

/* Whether the records' labels of spin and colour number them all. */
static bool is_labelled(const struct source *source) {
    uint64_t seen = 0;
    for (int i = 0; source->file && i < source->record_count; i++) {
        int number = source->file->fields[i].number;
        if (number < 0 || number >= source->record_count || seen >> number & 1)
            return false;
        seen |= UINT64_C(1) << number;
    }
    return seen && source->record_count == source_field_count(source);
}

/* A new array: in the order of the labels, or without any in that of the records. */
static struct fermion *list_fermions(const struct source *source) {
    int count = source_field_count(source), spins = source->set->spins;
    struct fermion *fermions = allocate((size_t)count, sizeof *fermions);
    for (int i = 0; !source->file && i < count; i++)
        fermions[i] = (struct fermion){{.vectors = spins, .spins = spins}, 0, i};
    bool by_labels = is_labelled(source);
    for (int record = 0, next = 0, first = 0; source->file && record < source->record_count; record++) {
        const struct stored_field *stored = &source->file->fields[record];
        for (int i = 0; i < stored->encoding.vectors / stored->encoding.spins; i++)
            fermions[by_labels ? stored->number : next++] = (struct fermion){stored->encoding, first, i};
        first += stored->encoding.vectors;
    }
    return fermions;
}

/* For a record of this encoding that holds the `fermions` in turn. */
static bool select_vectors(const struct source *source, const struct encoding *encoding,
                           const struct fermion *fermions, struct vector_selection *selection) {
    int *from = allocate((size_t)encoding->vectors, sizeof *from), first = INT_MAX, last = 0;
    for (int field = 0; field < encoding->vectors / encoding->spins; field++)
        for (int spin = 0; spin < encoding->spins; spin++) {
            int vector = source_vector(source, &fermions[field], spin);
            from[vector_place(encoding, source->colors, field, spin)] = vector;
            first = vector < 0 ? first : MIN(first, vector);
            last = MAX(last, vector);
        }
    *selection = (struct vector_selection){.first = first, .count = last + 1 - first};
    for (int i = 0; i < encoding->vectors; i++) {
        selection->has_order |= from[i] != first + i;
        if (i < MAX_ORDERED_VECTORS)
            selection->order.from[i] = (int16_t)(from[i] < 0 ? -1 : from[i] - first);
    }
    free(from);
    return !selection->has_order || encoding->vectors <= MAX_ORDERED_VECTORS;
}

static struct source_records create_records(int count) {
    return (struct source_records){.count = count,
                                   .records = allocate((size_t)count, sizeof(struct written_field)),
                                   .selections = allocate((size_t)count, sizeof(struct vector_selection))};
}

static void pack_as_stored(const struct source *source, struct source_records *records) {
    *records = create_records(source->record_count);
    for (int i = 0, first = 0; i < records->count; i++) {
        struct encoding encoding = records->records[i].encoding = source->file->fields[i].encoding;
        records->selections[i] = (struct vector_selection){.first = first, .count = encoding.vectors};
        first += encoding.vectors;
    }
}

static void pack_one(const struct source *source, const struct fermion *fermions, int number,
                     struct source_records *records, int record) {
    int spins = fermions[number].encoding.spins;
    records->records[record] =
        (struct written_field){.encoding = {.vectors = spins, .spins = spins}, .number = number};
    select_vectors(source, &records->records[record].encoding, &fermions[number],
                   &records->selections[record]);
}

bool source_pack(const struct source *source, enum packing packing, struct source_records *records) {
    if (packing == PACK_AS_STORED || (packing == PACK_UNLABELLED && source->file && !is_labelled(source))) {
        pack_as_stored(source, records);
        return true;
    }
    int count = source_field_count(source), spins = source_spins(source);
    struct fermion *fermions = list_fermions(source);
    bool is_one_record = packing == PACK_SET || packing == PACK_PROPAGATOR, fits = true;
    *records = create_records(is_one_record ? 1 : count);
    if (is_one_record) {
        records->records->encoding = (struct encoding){
            .vectors = count * spins, .spins = spins, .propagator = packing == PACK_PROPAGATOR};
        fits = select_vectors(source, &records->records->encoding, fermions, records->selections);
    }
    int complete = spins * source->colors;
    bool transposes = packing == PACK_SPIN_FASTEST && complete > 0 && count % complete == 0;
    for (int i = 0; !is_one_record && i < count; i++) {
        int field = transposes ? i - i % complete + i % spins * source->colors + i % complete / spins : i;
        pack_one(source, fermions, field, records, i);
    }
    records->spans_records = source->record_count > 1 && is_one_record;
    for (int i = 1; source->record_count > 1 && i < records->count; i++)
        records->is_out_of_turn |= records->selections[i].first < records->selections[i - 1].first;
    free(fermions);
    return fits;
}

void source_pack_field(const struct source *source, int field, struct source_records *records) {
    struct fermion *fermions = list_fermions(source);
    *records = create_records(1);
    pack_one(source, fermions, field, records, 0);
    free(fermions);
}
