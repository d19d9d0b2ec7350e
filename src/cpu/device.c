/* The CPU as a device: host memory, OpenMP, and the widest vectors that the processor has. */
#include "backend.h"

#include "base/memory.h"
#include "base/pieces.h"
#include "cpu/dense.h"
#include "cpu/fourier.h"
#include "cpu/free_memory.h"
#include "cpu/threads.h"
#include "site/raw.h"

#include <libdeflate.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define TABLES(set) set##_single_2, set##_single_3, set##_double_2, set##_double_3
#define TABLE_ADDRESSES(set)                                                                                 \
    {                                                                                                        \
        {&set##_single_2, &set##_single_3}, {                                                                \
            &set##_double_2, &set##_double_3                                                                 \
        }                                                                                                    \
    }

extern const struct kernels TABLES(baseline), TABLES(avx2), TABLES(avx512);

/* Narrowest first. */
static const struct instruction_set {
    const char *name;
    const struct kernels *tables[2][2];
} instruction_sets[] = {
    {"baseline", TABLE_ADDRESSES(baseline)},
#ifdef __x86_64__
    {"avx2", TABLE_ADDRESSES(avx2)},
    {"avx512", TABLE_ADDRESSES(avx512)},
#endif
};

enum { HUGE_PAGE_BYTES = 1 << 21 };

static const struct instruction_set *chosen_set;

static const struct instruction_set *widest_set(void) {
    size_t widest = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        widest = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
#endif
    const char *cap = getenv("SMEARCTL_VECTORS");
    for (size_t i = 0; cap && i < widest; i++)
        if (strcmp(cap, instruction_sets[i].name) == 0)
            return &instruction_sets[i];
    return &instruction_sets[widest];
}

static const struct kernels *kernels(enum precision precision, int colors) {
    return chosen_set->tables[precision == PRECISION_DOUBLE][colors == 3];
}

static void *allocate_field(size_t bytes) {
    bool huge = bytes >= 2 * HUGE_PAGE_BYTES;
    void *memory;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : DEVICE_ALIGNMENT, bytes ? bytes : 1) != 0)
        return NULL;
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

struct copy {
    char *to;
    const char *from;
};

static bool copy_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    (void)failure;
    const struct copy *copy = context;
    memcpy(copy->to + offset, copy->from + offset, bytes);
    return true;
}

static void copy(void *to, const void *from, size_t bytes) {
    for_each_piece(bytes, cpu_threads(), copy_piece, &(struct copy){to, from}, NULL);
}

struct direct_transfer {
    char *memory;
    struct transfer transfer;
};

static bool move_piece(void *context, size_t offset, size_t bytes, struct failure *failure) {
    const struct direct_transfer *direct = context;
    return direct->transfer.move(direct->transfer.context, direct->memory + offset, offset, bytes, failure);
}

/* Transfers run beside the kernels, so they take only some of the threads. */
static bool fill(void *memory, size_t bytes, struct transfer transfer, struct failure *failure) {
    return for_each_piece(bytes, transfer.in_order ? 1 : (cpu_threads() + 3) / 4, move_piece,
                          &(struct direct_transfer){memory, transfer}, failure);
}

static bool drain(const void *memory, size_t bytes, struct transfer transfer, struct failure *failure) {
    return fill((void *)memory, bytes, transfer, failure);
}

static struct checksum site_checksum(const uint32_t *words, size_t count, struct encoding encoding,
                                     uint64_t site) {
    if (encoding.checksum == CHECKSUM_SCIDAC)
        return rotated_pair(libdeflate_crc32(0, words, count * sizeof *words), site);
    struct checksum sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = checksum_join(encoding.checksum, sum, word_checksum(words[i], site * count + i, encoding));
    return sum;
}

static struct checksum checksum(const void *raw, struct encoding encoding, int colors, uint64_t first_site,
                                uint64_t sites) {
    struct checksum total = {0};
    if (encoding.checksum == CHECKSUM_NONE)
        return total;
    size_t bytes = site_bytes(&encoding, colors), words = bytes / sizeof(uint32_t);
#pragma omp parallel num_threads(cpu_threads()) if (sites * bytes > PIECE_BYTES)
    {
        struct checksum own = {0};
#pragma omp for schedule(dynamic, 1024) nowait
        for (uint64_t n = 0; n < sites; n++)
            own = checksum_join(
                encoding.checksum, own,
                site_checksum((const uint32_t *)raw + n * words, words, encoding, first_site + n));
#pragma omp critical(checksum)
        total = checksum_join(encoding.checksum, total, own);
    }
    return total;
}

static void recode_links(void *to, struct encoding to_encoding, const void *from,
                         struct encoding from_encoding, int colors, unsigned directions, uint64_t sites) {
    const struct recoding task = {to, from, to_encoding, from_encoding, colors};
    size_t link_bytes = site_bytes(&to_encoding, colors) / DIRECTIONS;
    bool alike = from_encoding.precision == to_encoding.precision &&
                 from_encoding.big_endian == to_encoding.big_endian && from_encoding.rows == colors;
#pragma omp parallel for num_threads(cpu_threads())                                                          \
    schedule(dynamic, 4096) if (sites * link_bytes > PIECE_BYTES / 4)
    for (uint64_t link = 0; link < sites * DIRECTIONS; link++) {
        if (!(directions >> link % DIRECTIONS & 1))
            continue;
        if (alike)
            memcpy((char *)to + link * link_bytes, (const char *)from + link * link_bytes, link_bytes);
        else
            for (int i = 0; i < 2 * colors * colors; i++)
                recode_real(&task, link, i);
    }
}

static bool wait_for_nothing(struct failure *failure) {
    (void)failure;
    return true;
}

const struct device *cpu_open(int threads) {
    static struct device device = {
        .kernels = kernels,
        .free_bytes = free_host_bytes,
        .allocate = allocate_field,
        .release = free,
        .allocate_pinned = allocate_field,
        .release_pinned = free,
        .copy = copy,
        .fill = fill,
        .drain = drain,
        .checksum = checksum,
        .recode_links = recode_links,
        .fourier = cpu_fourier,
        .filter_modes = cpu_filter_modes,
        .overlaps = cpu_overlaps,
        .combine = cpu_combine,
        .wait = wait_for_nothing,
    };
    set_cpu_threads(threads);
    device.filling_sites = (size_t)cpu_threads() << 14;
    chosen_set = widest_set();
    snprintf(device.name, sizeof device.name, "cpu (%s, %d thread%s)", chosen_set->name, cpu_threads(),
             cpu_threads() == 1 ? "" : "s");
    return &device;
}
