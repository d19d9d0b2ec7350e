#include "field/gauge/preconditioner.h"

#include "base/memory.h"
#include "field/transfers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* With r + 1 / r = 2 + the spatial p^2, 1 / p^2 is r / ((1 - r S) (1 - r / S)), where S shifts by one slice.
 * Each factor is a recursion with the ratio r. It enters the lattice with what it would bring from all the
 * images before it: the result of a trial from 0, times the sum of a geometric series. */
enum { GAIN, RATIO, FIRST_ENTRY, SECOND_ENTRY, TABLES };

struct recursion {
    bool backwards, goes_on; /* from where the one before ended, and not from 0 */
    int entry;               /* 0 in a trial, which leaves the spectra as they are */
};

enum { RECURSIONS = 4 };
static const struct recursion periodic[RECURSIONS] = {
    {false, false, 0}, {false, true, FIRST_ENTRY}, {true, false, 0}, {true, true, FIRST_ENTRY}};
/* The images of an open lattice are mirrored. */
static const struct recursion mirrored[RECURSIONS] = {
    {false, false, 0}, {true, true, 0}, {false, true, FIRST_ENTRY}, {true, true, SECOND_ENTRY}};

static size_t field_reals(const struct lattice *lattice) {
    return 2 * slice_sites(lattice);
}

size_t spectrum_bytes(const struct lattice *lattice) {
    return (size_t)spectrum_fields(lattice->colors) * field_reals(lattice) * sizeof(float);
}

size_t preconditioner_bytes(const struct lattice *lattice) {
    return device_aligned(TABLES * field_reals(lattice) * sizeof(float) + spectrum_bytes(lattice));
}

static double lattice_momentum2(int n, int extent) {
    return pow(2 * sin(M_PI * n / extent), 2);
}

static void find_factors(double factors[TABLES], double momentum2,
                         const struct preconditioner *preconditioner) {
    const struct lattice *lattice = &preconditioner->slab->grid->lattice;
    double sites = (double)slice_sites(lattice);
    if (!preconditioner->in_time) {
        factors[GAIN] = momentum2 > 0 ? 1 / (momentum2 * sites) : 0;
        return;
    }
    int period = lattice->extent[TIME] * (preconditioner->slab->boundary == BOUNDARY_OPEN ? 2 : 1);
    /* The constant mode has no gradient, but must not be infinite; a small mass spares the others. */
    double mass2 = momentum2 > 0 ? momentum2 : lattice_momentum2(1, period) / 4;
    double ratio = 1 + mass2 / 2 - sqrt(mass2 * (1 + mass2 / 4));
    factors[RATIO] = ratio;
    factors[GAIN] = sqrt(ratio / sites);
    factors[FIRST_ENTRY] = 1 / (1 - pow(ratio, period));
    factors[SECOND_ENTRY] = factors[GAIN] / (1 - ratio);
}

struct preconditioner preconditioner_create(struct slab *slab, bool in_time, void *memory) {
    const int *extent = slab->grid->lattice.extent;
    size_t reals = field_reals(&slab->grid->lattice), tables = in_time ? TABLES : 1, place = 0;
    struct preconditioner made = {slab, in_time, memory, (float *)memory + TABLES * reals};
    float *host = allocate(tables * reals, sizeof *host);
    double *along_x = allocate((size_t)extent[0], sizeof *along_x), factors[TABLES] = {0};
    for (int x = 0; x < extent[0]; x++)
        along_x[x] = lattice_momentum2(x, extent[0]);
    for (int row = 0; row < extent[1] * extent[2]; row++) {
        double across =
            lattice_momentum2(row % extent[1], extent[1]) + lattice_momentum2(row / extent[1], extent[2]);
        for (int x = 0; x < extent[0]; x++, place += 2) {
            find_factors(factors, along_x[x] + across, &made);
            for (size_t table = 0; table < tables; table++)
                host[table * reals + place] = host[table * reals + place + 1] = (float)factors[table];
        }
    }
    fill_from_host(slab->device, memory, host, tables * reals * sizeof *host, slab->failure);
    free(along_x);
    free(host);
    return made;
}

/* `holder` is the rank that has the state; returns the one that has it afterwards. */
static int recur(const struct preconditioner *preconditioner, struct mode_filter filter,
                 struct recursion recursion, int holder) {
    struct slab *slab = preconditioner->slab;
    const struct slab_services *ranks = &slab->services;
    float *state = preconditioner->state;
    size_t bytes = spectrum_bytes(&slab->grid->lattice);
    int step = recursion.backwards ? -1 : 1, first = recursion.backwards ? ranks->ranks - 1 : 0;
    int last = ranks->ranks - 1 - first;
    bool is_first = ranks->rank == first, is_handed_over = recursion.goes_on && holder != first;
    if (is_handed_over && ranks->rank == holder)
        ranks->exchange(slab, state, first, NULL, 0, bytes);
    if (!is_first || is_handed_over)
        ranks->exchange(slab, NULL, 0, state, is_first ? holder : ranks->rank - step, bytes);
    filter.backwards = recursion.backwards;
    filter.ratio = preconditioner->tables + RATIO * filter.reals;
    filter.gain = recursion.entry ? filter.gain : NULL;
    filter.entry =
        recursion.entry && is_first ? preconditioner->tables + (size_t)recursion.entry * filter.reals : NULL;
    filter.start = recursion.goes_on || !is_first ? state : NULL;
    filter.end = state;
    slab->device->filter_modes(&filter);
    if (ranks->rank != last)
        ranks->exchange(slab, state, ranks->rank + step, NULL, 0, bytes);
    return last;
}

void precondition(const struct preconditioner *preconditioner, float *spectra, int count) {
    struct slab *slab = preconditioner->slab;
    const struct device *device = slab->device;
    const struct lattice *lattice = &slab->grid->lattice;
    const struct recursion *recursions = slab->boundary == BOUNDARY_OPEN ? mirrored : periodic;
    int batch = device->is_gpu && !preconditioner->in_time ? fourier_batch(lattice) : count;
    struct mode_filter filter = {.fields = spectrum_fields(lattice->colors),
                                 .reals = field_reals(lattice),
                                 .gain = preconditioner->tables};
    for (int done = 0; done < count; done += batch) {
        filter.spectra = spectra + (size_t)done * (size_t)filter.fields * filter.reals;
        filter.count = MIN(batch, count - done);
        device->fourier(lattice, filter.spectra, filter.count, false, slab->failure);
        if (!preconditioner->in_time)
            device->filter_modes(&filter);
        for (int i = 0, holder = 0; preconditioner->in_time && i < RECURSIONS; i++)
            holder = recur(preconditioner, filter, recursions[i], holder);
        device->fourier(lattice, filter.spectra, filter.count, true, slab->failure);
    }
}
