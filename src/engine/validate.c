#include "engine/validate.h"

#include "base/memory.h"
#include "engine/header_values.h"
#include "engine/ranks.h"
#include "field/source/stored.h"
#include "field/transfers.h"
#include "io/position.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool refuse_link(struct config_run *run, const int *position, int time, int mu, const char *cause) {
    static const char directions[] = "xyzt";
    run->has_bad_link = true;
    return fail(&run->failure, FAILURE_DATA,
                "%s: the %c link at (x, y, z, t) = (%d, %d, %d, %d) is not an SU(%d) matrix: %s",
                run->input->path, directions[mu], position[0], position[1], position[2], time,
                run->input->lattice.colors, cause);
}

/* The first site of a raw slice whose time link is not of the kind. The kernels only count those. */
static uint64_t find_stray(const struct slab *slab, const char *raw, enum boundary kind) {
    enum { SITES = 1024 };
    const struct lattice *lattice = &slab->grid->lattice;
    int colors = lattice->colors;
    struct encoding plain = {.precision = PRECISION_DOUBLE, .big_endian = HOST_IS_BIG_ENDIAN, .rows = colors};
    size_t bytes = SITES * site_bytes(&plain, colors);
    void *recoded = slab->device->allocate(bytes);
    double complex *links = allocate(1, bytes);
    uint64_t site = 0;
    for (; recoded && site + 1 < slice_sites(lattice); site++) {
        if (site % SITES == 0) {
            slab->device->recode_links(recoded, plain, raw + site * site_bytes(&slab->raw_encoding, colors),
                                       slab->raw_encoding, colors, TIME_LINKS,
                                       MIN(SITES, slice_sites(lattice) - site));
            drain_to_host(slab->device, links, recoded, bytes, slab->failure);
        }
        if (boundary_of_link(links + (site % SITES * DIRECTIONS + TIME) * (size_t)(colors * colors),
                             colors) != kind)
            break;
    }
    free(links);
    if (recoded)
        slab->device->release(recoded);
    return site;
}

/* A boundary is all of the last slice's time links, and no others. */
static bool find_boundary(struct config_run *run, struct slab *slab, const struct piece *piece, int slice) {
    const struct lattice *lattice = &slab->grid->lattice;
    double sites = (double)slice_sites(lattice);
    double negated = sum_value(slab->sums[slice * DECODED_SUMS + DECODED_NEGATED]);
    double zero = sum_value(slab->sums[slice * DECODED_SUMS + DECODED_ZERO]);
    int time = piece->first_time + slice;
    if (time == lattice->extent[TIME] - 1 && MAX(negated, zero) > sites / 2)
        slab->boundary = negated > zero ? BOUNDARY_ANTIPERIODIC : BOUNDARY_OPEN;
    if (slab->boundary == BOUNDARY_PERIODIC ? negated + zero == 0 : MAX(negated, zero) == sites)
        return true;
    size_t offset = (size_t)slice * stored_slice_bytes(run->input, 0);
    int position[DIRECTIONS];
    site_position(lattice, find_stray(slab, piece->raw + offset, slab->boundary), position);
    return refuse_link(
        run, position, time, TIME,
        "some time links are zero or have determinant -1, but an open or antiperiodic boundary is "
        "all those of the last slice and no others. The file is damaged, or holds another field");
}

bool validate_chunk(struct config_run *run, struct slab *slab, const struct piece *piece) {
    struct slices slices = {piece->first_time - slab->first_time, piece->count, slab->ring};
    slab->kernels->decode_links(slab->grid, slab->links, piece->raw, slab->raw_encoding, slices, slab->sums);
    struct link_fault fault;
    bool refused = slab->kernels->take_fault(slab->grid, &fault);
    if (!slab->device->wait(slab->failure))
        return false;
    if (refused)
        return refuse_link(
            run, fault.position, slab_time(slab, fault.slice), fault.direction,
            "it is not finite, or not unitary with determinant 1. The file is damaged, or holds fat "
            "links, another group, or links in another order");
    for (int slice = 0; slice < piece->own_count; slice++)
        if (!find_boundary(run, slab, piece, slice))
            return false;
    totals_add(slab->totals, INPUT_DECODED, DECODED_SUMS, slab->sums, piece->own_count);
    return samples_take_passing(&run->samples, run->input, slab->device, piece->raw, piece->first_time,
                                piece->own_count, slab->failure) &&
           boundary_suits(slab->boundary, &run->list, run->input->path, slab->failure);
}

/* Collective. Each rank opens the file itself, and another may take its name in between. Where the file has a
 * checksum, that shows it, and the ranks may as well read copies on their own nodes. */
static bool verify_one_version(const struct field_file *file, struct failure *failure) {
    int64_t first = file->modified;
    ranks_broadcast(&first, sizeof first);
    return first == file->modified || file->fields->has_checksum ||
           fail(
               failure, FAILURE_DATA,
               "%s: the ranks opened different files of this name; try again when it no longer changes, on a "
               "file system that all nodes share",
               file->path);
}

static bool verify_input(struct config_run *run, const struct slab_reader *reader, struct failure *failure) {
    run->input_checksum = reader->checksum;
    join_checksum_over_ranks(run->input->fields->encoding.checksum, &run->input_checksum);
    return verify_one_version(run->input, failure) &&
           (ranks_index() != 0 ||
            field_file_verify(run->input, 0, run->input_checksum, &run->verdict, failure));
}

static void verify_source(struct source *source, struct failure *failure) {
    for (int i = 0; i < source->record_count + source->file->left_out_count; i++) {
        struct checksum computed = {0};
        if (i < source->record_count) {
            computed = source->checksums[i];
            join_checksum_over_ranks(source->file->fields[i].encoding.checksum, &computed);
        }
        enum checksum_verdict verdict = VERDICT_OK;
        if (ranks_index() == 0)
            field_file_verify(source->file, i, computed, &verdict, failure);
        source->verdict = MAX(source->verdict, verdict);
    }
    verify_one_version(source->file, failure);
}

static enum boundary boundary_of_input(const struct config_run *run) {
    const struct sum *survey = run->totals.sums + INPUT_DECODED;
    enum boundary sampled = boundary_of_samples(&run->samples);
    return sampled == BOUNDARY_PERIODIC && sum_value(survey[DECODED_NEGATED]) > 0 ? BOUNDARY_ANTIPERIODIC
                                                                                  : sampled;
}

bool validate_input(struct config_run *run, struct slab_reader *reader) {
    const struct field_file *input = run->input;
    const struct action_list *list = &run->list;
    if (verify_input(run, reader, &run->failure) && ranks_index() == 0 &&
        samples_complete(&run->samples, run->input, &run->failure)) {
        run->boundary = boundary_of_input(run);
        if (stated_values_verify(run))
            boundary_suits(run->boundary, list, input->path, &run->failure);
    }
    for (const struct action *action = list->actions; action < list->actions + list->count; action++)
        if (action->stage->type->role == ROLE_SOURCE && action->source->file) {
            verify_source(action->source, &run->failure);
            if (ranks_index() == 0)
                source_file_suits_links(action, input, run->input_checksum, &run->failure);
        }
    return config_run_agree(run);
}

void explain_bad_link(struct config_run *run, struct slab_reader *reader) {
    bool *found = ranks_gather(&run->has_bad_link, sizeof(bool));
    bool any = memchr(found, true, (size_t)ranks_count());
    free(found);
    if (!any || !(run->input->is_pipe || run->input->fields->has_checksum))
        return;
    struct failure damage = {0};
    while (slab_reader_has_more(reader) && slab_reader_advance(reader, &damage))
        continue;
    if (ranks_agree(&damage))
        verify_input(run, reader, &damage);
    if (ranks_agree(&damage))
        return;
    const char *link = run->failure.message;
    size_t path_length = strlen(run->input->path);
    struct failure both = {0};
    fail(&both, damage.kind, "%s. Besides%s", damage.message,
         strncmp(link, run->input->path, path_length) == 0 ? link + path_length : link);
    run->failure = damage.kind == FAILURE_DATA ? both : damage;
}
