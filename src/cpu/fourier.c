#include "cpu/fourier.h"

#include "base/memory.h"
#include "cpu/threads.h"
#include "site/mode_filter.h"

#include <fftw3.h>
#include <string.h>
#include <sys/param.h>

/* On fewer reals, waking other threads costs more than they save. */
enum { LEAST_SHARED_REALS = 1 << 14, RUN_REALS = 1024 };

struct transforms {
    fftwf_plan plan;
    fftwf_complex *fields;
    size_t sites;
};

static void transform_field(void *context, long field) {
    const struct transforms *task = context;
    fftwf_complex *own = task->fields + (size_t)field * task->sites;
    fftwf_execute_dft(task->plan, own, own);
}

/* Plans are estimated, since measured ones would round differently from run to run. */
bool cpu_fourier(const struct lattice *lattice, float *spectra, int count, bool inverse,
                 struct failure *failure) {
    (void)failure;
    static fftwf_plan plans[2];
    static struct lattice planned;
    const int *extent = lattice->extent;
    struct transforms task = {.fields = (fftwf_complex *)spectra, .sites = slice_sites(lattice)};
    for (int i = 0; i < 2 && memcmp(&planned, lattice, sizeof planned) != 0; i++) {
        fftwf_destroy_plan(plans[i]);
        plans[i] = required(fftwf_plan_dft_3d(extent[2], extent[1], extent[0], task.fields, task.fields,
                                              i ? FFTW_BACKWARD : FFTW_FORWARD,
                                              FFTW_ESTIMATE | (task.sites % 2 ? FFTW_UNALIGNED : 0)));
    }
    planned = *lattice;
    task.plan = plans[inverse];
    long fields = (long)count * spectrum_fields(lattice->colors);
    share_out(fields, (size_t)fields * task.sites * 2 >= LEAST_SHARED_REALS, transform_field, &task);
    return true;
}

static void filter_item(void *context, long item) {
    const struct mode_filter *filter = context;
    size_t runs = howmany(filter->reals, RUN_REALS), first = (size_t)item % runs * RUN_REALS;
    float state[RUN_REALS];
    filter_run(filter, (int)((size_t)item / runs), first, MIN(RUN_REALS, filter->reals - first), state);
}

void cpu_filter_modes(const struct mode_filter *filter) {
    size_t fields = (size_t)filter->fields;
    share_out((long)(fields * howmany(filter->reals, RUN_REALS)),
              fields * filter->reals * (size_t)filter->count >= LEAST_SHARED_REALS, filter_item,
              (void *)filter);
}
