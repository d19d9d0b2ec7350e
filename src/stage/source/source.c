/* <source>: its attributes, the sources that it stands for, and the pass that runs its children on each. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/real_text.h"
#include "field/source/batch.h"
#include "field/source/stored.h"
#include "job/parameters.h"
#include "job/placeholders.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_NOISE_COUNT = 1000000 };

/* The kinds that take each attribute. */
enum { NOISE_KINDS = 1 << SOURCE_Z2 | 1 << SOURCE_Z4 };
static const struct {
    const char *name;
    int kinds;
} attributes[] = {
    {"at", 1 << SOURCE_POINT},      {"positions", 1 << SOURCE_POINT}, {"t", 1 << SOURCE_WALL | NOISE_KINDS},
    {"momentum", 1 << SOURCE_WALL}, {"sites", 1 << SOURCE_WALL},      {"seed", NOISE_KINDS},
    {"count", NOISE_KINDS},         {"file", 1 << SOURCE_FILE},       {"other-links", 1 << SOURCE_FILE},
};

static bool refuse_foreign_attributes(const struct stage *stage, struct failure *failure) {
    enum source_kind kind = source_set_of(stage)->kind;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (!(attributes[i].kinds >> kind & 1) && element_text(stage->element, attributes[i].name))
            return element_fail(stage->element, failure, "takes no %s with type=\"%s\"", attributes[i].name,
                                source_kinds[kind]);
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

/* The defaults are not noted, so that a plain wall keeps its fingerprint and history. */
static bool read_wall(struct stage *stage, struct failure *failure) {
    static const char *const sites[] = {"all", "even", "odd", "corner", NULL};
    struct source_set *set = source_set_of(stage);
    double *k = set->wall.momentum;
    if (!read_inline_positions(stage, "t", 1, failure) ||
        !element_reals(stage->element, "momentum", SPACE_DIRECTIONS, k, failure))
        return false;
    if (k[0] != 0 || k[1] != 0 || k[2] != 0) {
        json_object_set_new(stage->resolved, "momentum", json_pack("[fff]", k[0], k[1], k[2]));
        set->momentum =
            text_format("%s %s %s", real_text(k[0]).text, real_text(k[1]).text, real_text(k[2]).text);
    }
    set->wall.sites = (enum wall_sites)parameter_added_keyword(stage, "sites", sites, WALL_ALL);
    set->sites = set->wall.sites == WALL_ALL ? NULL : sites[set->wall.sites];
    return true;
}

static bool read_noise(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    stage->draws_noise = true;
    return parameter_integer(stage, "seed", 0, LONG_MAX, &set->seed, failure) &&
           parameter_optional_integer(stage, "count", 1, MAX_NOISE_COUNT, &set->count, failure) &&
           (!element_text(stage->element, "t") || read_inline_positions(stage, "t", 1, failure));
}

static bool read_source(struct stage *stage, struct failure *failure) {
    struct source_set *set = source_set_of(stage);
    set->kind = (enum source_kind)parameter_keyword(stage, "type", source_kinds, SOURCE_POINT);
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
    return set->kind == SOURCE_WALL ? read_wall(stage, failure) : read_noise(stage, failure);
}

static void release_set(struct stage *stage) {
    free(source_set_of(stage)->positions.at);
    free(source_set_of(stage)->momentum);
}

static bool add_source(const struct call *call, struct source_listing *listing, const int *at, int fields) {
    struct source *source = allocate(1, sizeof *source);
    *source = (struct source){
        .set = source_set_of(call->stage), .call = call, .index = listing->count++, .path = listing->path};
    if (source_is_noise(source->set))
        source->noise_stream =
            hash_number(hash_text(HASH_START, listing->values.name), (uint64_t)source->index);
    listing->values.number[PLACEHOLDER_SOURCE] = source->index;
    for (int mu = 0; at && mu < DIRECTIONS; mu++) {
        listing->values.number[PLACEHOLDER_X + mu] = source->at[mu] = at[mu];
        listing->hash = hash_number(listing->hash, (uint64_t)at[mu]);
    }
    return listing->add(listing, call, source, fields);
}

static bool add_sources_at(const struct call *call, struct source_listing *listing,
                           struct positions positions) {
    const struct source_set *set = source_set_of(call->stage);
    int fields = source_set_fields(set, listing->colors);
    if (set->kind == SOURCE_FILE && !listing->opens_no_file) {
        struct stored_summary stored = source_file_summary(listing->path);
        listing->hash = hash_number(listing->hash, stored.identity);
        fields = stored.field_count;
    }
    for (size_t i = 0; i < MAX(positions.count, 1); i++)
        for (long copy = 0; copy < set->count; copy++)
            if (!add_source(call, listing, positions.count ? positions.at[i] : NULL, fields))
                return false;
    return true;
}

static bool list_sources(const struct call *call, struct source_listing *listing) {
    const struct source_set *set = source_set_of(call->stage);
    if (source_is_noise(set) && !listing->values.name)
        return element_fail(call->stage->element, listing->failure,
                            "draws its noise by the configuration's name; give it one with --name");
    if (!set->on_slice || set->positions.count)
        return add_sources_at(call, listing, set->positions);
    if (listing->opens_no_file)
        return true;
    struct positions positions = {0};
    bool ok = positions_read(listing->path, &positions, listing->failure) &&
              add_sources_at(call, listing, positions);
    free(positions.at);
    return ok;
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

static bool check_sites(const struct action *action, const int *extent, struct failure *failure) {
    const struct source_set *set = action->source->set;
    for (int mu = 0; set->wall.sites != WALL_ALL && mu < SPACE_DIRECTIONS; mu++)
        if (extent[mu] % 2 != 0)
            return action_fail(action, failure,
                               "has sites=\"%s\", which needs even extents in space, but the lattice has %d "
                               "sites along %c",
                               set->sites, extent[mu], "xyz"[mu]);
    return true;
}

static bool prepare_source(struct action *action, const struct preparation *given, struct failure *failure) {
    struct source *source = action->source;
    const struct lattice *lattice = &given->input->lattice;
    source->colors = lattice->colors;
    source->record_count = 1;
    source->first_time = source->at[TIME];
    source->time_count = source->set->on_slice ? 1 : lattice->extent[TIME];
    if (!(source->set->kind == SOURCE_FILE ? source_file_open(action, given, failure)
                                           : check_position(action, lattice->extent, failure) &&
                                                 check_sites(action, lattice->extent, failure)))
        return false;
    /* A child is of use if it, or one after it, logs something. A stored file is verified in any case. */
    bool is_used = false, is_smeared = false;
    for (struct action *child = action + action->child_count; child > action; child--) {
        is_used |= child->stage->type->log != NULL;
        child->is_idle = !is_used;
        is_smeared |= is_used && child->stage->steps > 0;
    }
    if (!is_used && !source->file)
        return true;
    action->times = (struct time_range){source->first_time, source->first_time + source->time_count};
    action->prefers_long_slabs = !source->set->on_slice;
    action_add_pass(action, (struct pass){.reads = is_smeared ? SPATIAL_LINKS : 0, .has_results = true},
                    run_batches);
    return true;
}

static struct workspace source_workspace(const struct action *action, const struct slab_shape *shape) {
    const struct source *source = action->source;
    size_t site_bytes = source->file ? source_file_site_bytes(source) : 0;
    return batch_workspace(source, shape, batch_sites(source, shape) * site_bytes);
}

static bool seal_source(const struct action *action, const struct record_builder *builder) {
    return !action->source->file ||
           source_file_suits_links(action, builder->input, builder->ancestry.files->sum, builder->failure);
}

static void log_source(const struct action *action, struct record_builder *builder) {
    if (action->source->file)
        source_file_log(action->source, builder);
}

static void release_source(struct action *action) {
    field_file_close(action->source->file);
    free(action->source->stored.checksums);
    free(action->source);
}

const struct stage_type source_type = {
    .name = "source",
    .role = ROLE_SOURCE,
    .parameter_bytes = sizeof(struct source_set),
    .read = read_source,
    .list_sources = list_sources,
    .prepare = prepare_source,
    .workspace = source_workspace,
    .seal = seal_source,
    .log = log_source,
    .release_action = release_source,
    .release = release_set,
};
