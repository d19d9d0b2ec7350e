#include "cli/field_scan.h"

#include "backend.h"
#include "base/memory.h"
#include "field/transfers.h"
#include "io/bytes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

/* Small enough for a thread's buffers to stay in its cache. */
enum { RUN_BYTES = 1 << 18 };

static struct encoding plain_encoding(const struct field_file *file, int field) {
    return (struct encoding){.precision = PRECISION_DOUBLE,
                             .big_endian = HOST_IS_BIG_ENDIAN,
                             .rows = file->kind == FIELD_GAUGE ? file->lattice.colors : 0,
                             .vectors = file->fields[field].encoding.vectors};
}

static bool stores(const struct field_file *file, int field, uint64_t time) {
    const struct stored_field *stored = &file->fields[field];
    return (int)time >= stored->first_time && (int)time < stored->first_time + stored->time_count;
}

/* The run lies within one slice. */
static bool load(const struct device *cpu, struct field_file *file, int field, const struct site_run *run,
                 unsigned char *raw, double *numbers, struct checksum *checksum, struct failure *failure) {
    struct encoding encoding = file->fields[field].encoding;
    int colors = file->lattice.colors;
    uint64_t slice = slice_sites(&file->lattice);
    size_t size = site_bytes(&encoding, colors), reals = 2 * run->site_count * run->site_elements;
    if (!stores(file, field, run->first_site / slice)) {
        memset(numbers, 0, reals * sizeof *numbers);
        return true;
    }
    uint64_t offset = (run->first_site - (uint64_t)file->fields[field].first_time * slice) * size;
    if (!field_file_read(file, field, offset, run->site_count * size, raw, failure))
        return false;
    *checksum = checksum_join(encoding.checksum, *checksum,
                              cpu->checksum(raw, encoding, colors, run->first_site, run->site_count));
    if (encoding.rows == colors - 1)
        cpu->recode_links(numbers, plain_encoding(file, field), raw, encoding, colors, ALL_LINKS,
                          run->site_count);
    else
        for (size_t i = 0; i < reals; i++)
            numbers[i] = load_real(raw + i * encoding.precision, encoding.precision, encoding.big_endian);
    return true;
}

/* A row that we rebuild is more precise than a single-precision file that stores it could be. */
static void round_rebuilt_rows(const struct field_scan *scan, int index, double *numbers, size_t reals) {
    const struct field_file *file = scan->files[index];
    bool rounds = file->fields[scan->field].encoding.rows == file->lattice.colors - 1;
    for (int i = 0; i < scan->file_count; i++)
        rounds = rounds && scan->files[i]->fields[scan->field].encoding.precision == PRECISION_SINGLE;
    for (size_t i = 0; rounds && i < reals; i++)
        numbers[i] = (double)(float)numbers[i];
}

struct scan_state {
    const struct field_scan *scan;
    const struct device *cpu;
    uint64_t first_time, slices; /* no file stores anything outside these */
    atomic_uint_fast64_t next_run;
    atomic_bool failed;
    struct checksum checksums[MAX_SCANNED_FILES];
};

static void take_runs(struct scan_state *state, struct checksum *checksums, struct failure *failure) {
    const struct field_scan *scan = state->scan;
    const struct lattice *lattice = &scan->files[0]->lattice;
    struct encoding plain = plain_encoding(scan->files[0], scan->field);
    size_t size = site_bytes(&plain, lattice->colors), most = howmany(RUN_BYTES, size);
    uint64_t slice = slice_sites(lattice), runs_in_slice = howmany(slice, most);
    double *buffers = allocate((size_t)(scan->file_count + 1) * most, size);
    struct site_run run = {.site_elements = size / (2 * sizeof(double))};
    for (uint64_t index; !state->failed && (index = state->next_run++) < state->slices * runs_in_slice;) {
        uint64_t start = index % runs_in_slice * most;
        run.first_site = (state->first_time + index / runs_in_slice) * slice + start;
        run.site_count = MIN(most, slice - start);
        for (int i = 0; i < scan->file_count && !failure->kind; i++) {
            double *numbers = buffers + (size_t)(i + 1) * most * 2 * run.site_elements;
            run.numbers[i] = numbers;
            load(state->cpu, scan->files[i], scan->field, &run, (unsigned char *)buffers, numbers,
                 &checksums[i], failure);
            round_rebuilt_rows(scan, i, numbers, 2 * run.site_count * run.site_elements);
        }
        if (failure->kind)
            state->failed = true;
        else
            scan->visit(scan->context, &run);
    }
    free(buffers);
}

bool field_scan_run(struct field_scan *scan, struct failure *failure) {
    const struct field_file *one = scan->files[0], *other = scan->files[scan->file_count - 1];
    const struct stored_field *a = &one->fields[scan->field], *b = &other->fields[scan->field];
    int first = MIN(a->first_time, b->first_time);
    int end = MAX(a->first_time + a->time_count, b->first_time + b->time_count);
    struct scan_state state = {
        .scan = scan, .cpu = cpu_open(0), .first_time = (uint64_t)first, .slices = (uint64_t)(end - first)};
#pragma omp parallel if (!one->in_order && !other->in_order)
    {
        struct checksum own[MAX_SCANNED_FILES] = {0};
        struct failure own_failure = {0};
        take_runs(&state, own, &own_failure);
#pragma omp critical(field_scan)
        {
            for (int i = 0; i < scan->file_count; i++)
                state.checksums[i] = checksum_join(scan->files[i]->fields[scan->field].encoding.checksum,
                                                   state.checksums[i], own[i]);
            if (own_failure.kind && !failure->kind)
                *failure = own_failure;
        }
    }
    for (int i = 0; i < scan->file_count && !failure->kind; i++)
        field_file_verify(scan->files[i], scan->field, state.checksums[i], &scan->verdicts[i], failure);
    return !failure->kind;
}
