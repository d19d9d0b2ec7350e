#include "stage/source/source.h"

#include "base/memory.h"
#include "field/history.h"
#include "field/source/batch.h"
#include "field/source/stored.h"
#include "job/parameters.h"
#include "job/placeholders.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_NOISE_COUNT = 1000000 };

static const char *const kinds[] = {"point", "wall", "z2", "z4", "file", NULL};

/* The kinds that take each attribute. */
enum { NOISE_KINDS = 1 << SOURCE_Z2 | 1 << SOURCE_Z4 };
static const struct {
    const char *name;
    int kinds;
} attributes[] = {
    {"at", 1 << SOURCE_POINT},
    {"positions", 1 << SOURCE_POINT},
    {"t", 1 << SOURCE_WALL | NOISE_KINDS},
    {"seed", NOISE_KINDS},
    {"count", NOISE_KINDS},
    {"file", 1 << SOURCE_FILE},
    {"other-links", 1 << SOURCE_FILE},
};

static bool refuse_foreign_attributes(const struct stage *stage, struct failure *failure) {
    enum source_kind kind = source_set_of(stage)->kind;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (!(attributes[i].kinds >> kind & 1) && element_text(stage->element, attributes[i].name))
            return element_fail(stage->element, failure, "takes no %s with type=\"%s\"", attributes[i].name,
                                kinds[kind]);
    return true;
}

static void note_positions(struct stage *stage, const char *name) {
    const struct source_set *set = source_set_of(stage);
    json_t *list = json_array();
    for (size_t i = 0; i < set->positions.count; i++) {
        const int *at = set->positions.at[i];
        json_array_append_new(list, set->kind == SOURCE_POINT
                                        ? json_pack("[iiii]", at[0], at[1], at[2], at[TIME])
                                        : json_integer(at[TIME]));
    }
    json_object_set_new(stage->resolved, name, list);
}

static bool read_inline_positions(struct stage *stage, const char *name, int coordinates,
                                  struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    if (!element_require(stage->element, name, failure))
        return false;
    struct failure cause = {0};
    if (!positions_parse(element_text(stage->element, name), coordinates, &set->positions, &cause))
        return element_fail(stage->element, failure, "%s: %s", name, cause.message);
    note_positions(stage, name);
    set->on_slice = true;
    return true;
}

/* A file that serves every configuration is part of the job, and is read with it. */
static bool read_position_file(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    set->on_slice = true;
    if (!parameter_path(stage, "positions", 0, &stage->input, failure))
        return false;
    if (stage->placeholders)
        return true;
    struct failure cause = {0};
    char *path = placeholders_fill(stage->input, &(struct placeholder_values){0}, &cause);
    bool ok = path && positions_read(path, &set->positions, &cause);
    free(path);
    note_positions(stage, "at");
    return ok || element_fail(stage->element, failure, "positions: %s", cause.message);
}

static bool read_points(struct stage *stage, struct failure *failure) {
    static const char *const ways[] = {"at", "positions", NULL};
    int way = 0;
    return parameter_one_of(stage, ways, "at (\"x y z t; ...\") and positions (a file)", &way, failure) &&
           (way == 0 ? read_inline_positions(stage, "at", DIRECTIONS, failure)
                     : read_position_file(stage, failure));
}

static bool read_noise(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    return parameter_integer(stage, "seed", 0, LONG_MAX, &set->seed, failure) &&
           parameter_optional_integer(stage, "count", 1, MAX_NOISE_COUNT, &set->count, failure) &&
           (!element_text(stage->element, "t") || read_inline_positions(stage, "t", 1, failure));
}

static bool read_source(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    set->kind = (enum source_kind)parameter_keyword(stage, "type", kinds, SOURCE_POINT);
    set->count = 1;
    if (!refuse_foreign_attributes(stage, failure))
        return false;
    static const char *const choices[] = {"refuse", "allow", NULL};
    set->allows_other_links = element_keyword(stage->element, "other-links", choices, 0);
    long spins = 4;
    if (set->kind != SOURCE_FILE || element_text(stage->element, "spins")) {
        if (!parameter_optional_integer(stage, "spins", 1, 4, &spins, failure))
            return false;
        set->spins = (int)spins;
    }
    if (set->kind == SOURCE_FILE)
        return parameter_path(stage, "file", 1U << PLACEHOLDER_SOURCE, &stage->input, failure);
    if (set->kind == SOURCE_POINT)
        return read_points(stage, failure);
    return set->kind == SOURCE_WALL ? read_inline_positions(stage, "t", 1, failure)
                                    : read_noise(stage, failure);
}

static void release_set(struct stage *stage) {
    free(source_set_of(stage)->positions.at);
}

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
    char place[64] = "", spins[32] = "", noise[64] = "";
    if (set->kind == SOURCE_POINT)
        snprintf(place, sizeof place, " at=\"%d %d %d %d\"", at[0], at[1], at[2], at[TIME]);
    else if (set->on_slice)
        snprintf(place, sizeof place, " t=\"%d\"", at[TIME]);
    if (set->spins)
        snprintf(spins, sizeof spins, " spins=\"%d\"", set->spins);
    if (source_is_noise(set))
        snprintf(noise, sizeof noise, " seed=\"%ld\" index=\"%ld\"", set->seed, source->index);
    char *links = history_text(source->step->history), *children = history_text(own);
    char *history = text_format("%s<source type=\"%s\"%s%s%s>%s</source>", links, kinds[set->kind], place,
                                spins, noise, children);
    free(links);
    free(children);
    return history;
}

void source_release(struct source *source) {
    field_file_close(source->file);
    free(source->checksums);
}

static bool check_position(const struct action *action, const int *extent, struct failure *failure) {
    const struct source *source = action->source;
    const int *at = source->at;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (at[mu] >= extent[mu])
            return action_fail(
                action, failure,
                "has source %ld at (x, y, z, t) = (%d, %d, %d, %d)%s%s, outside the %dx%dx%dx%d "
                "lattice: %c runs from 0 to %d",
                source->index, at[0], at[1], at[2], at[TIME], source->path ? " from " : "",
                source->path ? source->path : "", extent[0], extent[1], extent[2], extent[TIME], "xyzt"[mu],
                extent[mu] - 1);
    return true;
}

static bool prepare_source(struct action *action, const struct preparation *given, struct failure *failure) {
    struct source *source = action->source;
    const struct lattice *lattice = &given->input->lattice;
    source->colors = lattice->colors;
    if (source->set->kind == SOURCE_FILE)
        return source_file_open(action, given, failure);
    source->record_count = 1;
    source->first_time = source->at[TIME];
    source->time_count = source->set->on_slice ? 1 : lattice->extent[TIME];
    return check_position(action, lattice->extent, failure);
}

static void log_source(const struct action *action, struct record_builder *builder) {
    if (action->source->file)
        source_file_log(action->source, builder);
}

const struct stage_type source_type = {
    .name = "source",
    .role = ROLE_SOURCE,
    .parameter_bytes = sizeof(struct source_set),
    .read = read_source,
    .release = release_set,
    .prepare = prepare_source,
    .run = run_batches,
    .log = log_source,
};
