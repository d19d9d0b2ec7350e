/* <source>: the sources that it stands for, and the pass that runs its children on each. */
#include "base/hash.h"
#include "base/memory.h"
#include "field/source/batch.h"
#include "field/source/placement.h"
#include "field/source/stored.h"
#include "job/placeholders.h"
#include "stage/source/source_settings.h"

#include <stdlib.h>
#include <sys/param.h>

/* Positions that follow from the lattice are not hashed, since it may not be known yet. */
static bool add_source(const struct call *call, struct source_listing *listing, const int *at,
                       long noise_index, int fields) {
    struct source *source = allocate(1, sizeof *source);
    *source = (struct source){.set = source_set_of(call->stage),
                              .call = call,
                              .index = listing->count++,
                              .noise_index = noise_index,
                              .path = listing->path};
    if (source_is_noise(source->set))
        source->noise_stream =
            hash_number(hash_text(HASH_START, listing->values.name), (uint64_t)noise_index);
    listing->values.number[PLACEHOLDER_SOURCE] = source->index;
    for (int mu = 0; at && mu < DIRECTIONS; mu++) {
        listing->values.number[PLACEHOLDER_X + mu] = source->at[mu] = at[mu];
        if (!call->stage->sources_need_lattice)
            listing->hash = hash_number(listing->hash, (uint64_t)at[mu]);
    }
    return listing->add(listing, call, source, fields);
}

static bool add_sources_at(const struct call *call, struct source_listing *listing,
                           struct positions positions) {
    const struct source_set *set = source_set_of(call->stage);
    int fields = source_set_fields(set, listing->lattice.colors);
    if (set->kind == SOURCE_FILE && !listing->opens_no_file) {
        struct stored_summary stored = source_file_summary(listing->path);
        listing->hash = hash_number(listing->hash, stored.identity);
        fields = stored.field_count;
    }
    long first = listing->count;
    for (size_t i = 0; i < MAX(positions.count, 1); i++)
        for (long copy = 0; copy < set->count; copy++)
            if (!add_source(call, listing, positions.count ? positions.at[i] : NULL,
                            set->diluted & INDEX_TIME ? first + copy : listing->count, fields))
                return false;
    return true;
}

static bool find_positions(const struct call *call, struct source_listing *listing,
                           struct positions *positions) {
    if (!call->stage->sources_need_lattice)
        return positions_read(listing->path, positions, listing->failure);
    struct failure cause = {0};
    return place_sources(source_set_of(call->stage), listing->values.name, &listing->lattice, positions,
                         &cause) ||
           action_fail(&(struct action){.call = call, .stage = call->stage}, listing->failure, "%s",
                       cause.message);
}

static bool list_sources(const struct call *call, struct source_listing *listing) {
    const struct source_set *set = source_set_of(call->stage);
    if (call->stage->draws_noise && !listing->values.name)
        return element_fail(call->stage->element, listing->failure,
                            "draws its %s by the configuration's name; give it one with --name",
                            source_is_noise(set) ? "noise" : "positions");
    if (!set->on_slice || set->positions.count)
        return add_sources_at(call, listing, set->positions);
    if (call->stage->sources_need_lattice ? !listing->lattice.extent[TIME] : listing->opens_no_file)
        return true;
    struct positions positions = {0};
    bool ok = find_positions(call, listing, &positions) && add_sources_at(call, listing, positions);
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
    const struct source *source = action->source;
    if (source->file)
        source_file_log(source, builder);
    if (source->set->kind == SOURCE_POINT)
        json_array_append_new(builder->records,
                              json_pack("{ss sI s[iiii]}", "event", "source", "source",
                                        (json_int_t)source->index, "position", source->at[0], source->at[1],
                                        source->at[2], source->at[TIME]));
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
    .release = release_source_set,
};
