#include "engine/load.h"

#include "base/memory.h"
#include "field/links/observables.h"
#include "field/transfers.h"
#include "io/position.h"

#include <complex.h>
#include <stdlib.h>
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
            slab->device->recode_links(recoded, plain, raw + site * site_bytes(&slab->raw.encoding, colors),
                                       slab->raw.encoding, colors, TIME_LINKS,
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

/* A boundary is all of the last slice's time links, and no others. A pipe shows it here for the first time.
 */
static bool check_time_links(struct config_run *run, struct slab *slab, const char *raw, int time,
                             const struct sum *sums) {
    const struct lattice *lattice = &slab->grid->lattice;
    double sites = (double)slice_sites(lattice);
    double negated = sum_value(sums[DECODED_NEGATED]), zero = sum_value(sums[DECODED_ZERO]);
    enum boundary kind = BOUNDARY_PERIODIC;
    if (time == lattice->extent[TIME] - 1 && MAX(negated, zero) > sites / 2)
        slab->boundary = kind = negated > zero ? BOUNDARY_ANTIPERIODIC : BOUNDARY_OPEN;
    if (kind == BOUNDARY_PERIODIC ? negated + zero == 0 : MAX(negated, zero) == sites)
        return kind == BOUNDARY_PERIODIC || boundary_suits(kind, &run->list, run->input->path, slab->failure);
    int position[DIRECTIONS];
    site_position(lattice, find_stray(slab, raw, kind), position);
    return refuse_link(
        run, position, time, TIME,
        "some time links are zero or have determinant -1, but an open or antiperiodic boundary is "
        "all those of the last slice and no others. The file is damaged, or holds another field");
}

static bool decode(struct config_run *run, struct slab *slab, const char *raw, struct time_range times) {
    slab->kernels->decode_links(slab->grid, slab->out[CURRENT_LINKS], raw, slab->raw.encoding,
                                slab_places(slab, times), slab->sums);
    struct link_fault fault;
    bool refused = slab->kernels->take_fault(slab->grid, &fault);
    if (!slab->device->wait(slab->failure))
        return false;
    if (refused)
        return refuse_link(
            run, fault.position, slab_time(slab, fault.slice), fault.direction,
            "it is not finite, or not unitary with determinant 1. The file is damaged, or holds fat "
            "links, another group, or links in another order");
    struct time_range own = run->reader.current.own;
    for (int time = times.first; time < times.end; time++) {
        const char *slice = raw + (size_t)(time - times.first) * slab->raw.slice_bytes;
        const struct sum *sums = slab->sums + (time - times.first) * DECODED_SUMS;
        int on_lattice = modulo(time, run->input->lattice.extent[TIME]);
        if (time >= own.first && time < own.end)
            series_add(slab->totals, &run->decoded, 0, sums, 1);
        if (!check_time_links(run, slab, slice, on_lattice, sums) ||
            !samples_take_passing(&run->samples, run->input, slab->device, slice, on_lattice, slab->failure))
            return false;
        if (run->input->is_pipe && time == run->input->lattice.extent[TIME] - 1)
            slab->boundary = run->boundary = boundary_of_samples(&run->samples);
    }
    return true;
}

static struct config_run *run_of(const struct action *action) {
    return *(struct config_run **)action->data;
}

static bool launch_load(struct action *action, struct slab *slab, long index) {
    (void)index;
    struct config_run *run = run_of(action);
    struct slab_reader *reader = &run->reader;
    do {
        if (!slab_reader_advance(reader, slab->failure))
            return false;
        slab->raw = reader->raw;
        struct time_range chunk = reader->current.times;
        for (struct time_range times = chunk; times.first < chunk.end; times.first = times.end) {
            times.end = chunk.end;
            const char *raw = raw_ring_run(&slab->raw, &times);
            if (!decode(run, slab, raw, times))
                return false;
        }
    } while (reader->schedule->kind == SCHEDULE_RESIDENT && slab_reader_has_more(reader));
    return true;
}

static bool launch_plaquette(struct action *action, struct slab *slab, long index) {
    (void)index;
    measure_plaquette_with_ends(slab, &run_of(action)->plaquette);
    return true;
}

void load_prepare(struct config_run *run) {
    struct action *action = run->list.actions;
    action->data = allocate(1, sizeof(struct config_run *));
    *(struct config_run **)action->data = run;
    run->decoded = action_reserve(action, (struct series){.rows = 1, .width = DECODED_SUMS});
    run->plaquette = action_reserve(action, (struct series){.rows = PLAQUETTE_ROWS, .width = PLAQUETTE_SUMS});
    action_add_pass(action, (struct pass){.writes = ALL_LINKS}, launch_load);
    if (run->input->plaquette.present)
        action_add_pass(action, plaquette_pass, launch_plaquette);
}
