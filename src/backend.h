/* What a back end provides: a `device` that holds and moves bytes, and `kernels` that compute on them.
 *
 * Fields. A link field is one direction's links on consecutive time slices; a vector field is colour
 * vectors on consecutive slices. Slice k begins k * link_slice_bytes (or vector_slice_bytes) into
 * the field, so slices can be copied and sent as bytes; the layout inside a slice is private.
 * A link keeps its first Nc - 1 rows, and kernels rebuild the last. "Raw" memory is device memory
 * that holds whole slices of a payload, as a `struct encoding` describes. Fields and raw memory
 * begin at multiples of DEVICE_ALIGNMENT, and need no clearing before use.
 *
 * Order. One thread calls everything, except that `fill`, `drain` and `prepare_products` may run on others.
 * Calls take effect in order, but perhaps after they return; those that give numbers to the host
 * wait. `fill` and `drain` stand outside this order: call `wait` before handing memory to them.
 *
 * Reproducibility. A slice's results depend on the data alone, never on the range of slices in the
 * call, or on threads. Sums come back per slice: `sums[k * N + i]` is value i of N on the k-th slice
 * of the range, summed over its sites with compensation, in a fixed tree. */
#pragma once

#include "base/failure.h"
#include "base/lattice.h"
#include "base/sum.h"

enum { DEVICE_ALIGNMENT = 256 };

static inline size_t device_aligned(size_t bytes) {
    return (bytes + DEVICE_ALIGNMENT - 1) / DEVICE_ALIGNMENT * DEVICE_ALIGNMENT;
}

/* A kernel works on the stored slices first .. first + count - 1; count may be 0. The fields hold
 * `ring` slices, and these indices and those of neighbours in time are taken modulo `ring`. */
struct slices {
    int first, count, ring;
};

/* The spatial lattice, prepared for one table of kernels. */
struct grid {
    const struct kernels *kernels;
    struct lattice lattice;
    size_t link_slice_bytes, vector_slice_bytes;
};

struct links {
    void *along[DIRECTIONS];
};

/* `count` vector fields of `slices` slices each, one after another. */
struct vectors {
    void *data;
    int count, slices;
};

/* The first link, in the order of the stored slices, that a kernel had to refuse. */
struct link_fault {
    int slice, position[SPACE_DIRECTIONS], direction;
};

/* Link smearing. An update of the links U = `base` along mu sums, over its planes, the staple pairs
 *     S_nu(x) = B(x) A(x+nu) B(x+mu)^+  +  B(x-nu)^+ A(x-nu) B(x-nu+mu)
 * of the fields A = `along` and B = `across`. A plane with nu = TIME counts `time_weight` times, and
 * comes first unless that is 1. With that sum S, and M = link_weight U + staple_weight S: */
enum blend {
    BLEND_POLAR,       /* out = the polar factor of M, with its phase removed */
    BLEND_MAX_TRACE,   /* out = the V in SU(Nc) with the largest Re Tr V^+ M */
    BLEND_EXPONENTIAL, /* out = exp(staple_weight TA(S U^+)) U */

    /* In the rest, update mu is that of direction mu, and staples are made of the updates' own bases.
     * Three give a force F. Its exponent Z = F + memory_weight Z', with Z' from `memory_in`, goes to
     * `memory_out`, and exp(Z) U to `out`. Each of these fields may be NULL. */
    BLEND_STOUT,      /* F = staple_weight TA(S U^+) */
    BLEND_RECTANGLES, /* F = TA((staple_weight S + rectangle_weight R) U^+), after BLEND_PAIRS */
    BLEND_ZEUTHEN,    /* F = 5/6 `force` + 1/12 (its two neighbours along mu, brought to x); no planes */
    /* D(x) = U(x) U(x+mu) goes to `pairs`, and TA(T D^+) to `force`, where T sums the staples around D. */
    BLEND_PAIRS,
};

PORTABLE bool is_projection(enum blend blend) {
    return blend == BLEND_POLAR || blend == BLEND_MAX_TRACE;
}

PORTABLE bool sums_all_staples(enum blend blend) {
    return is_projection(blend) || blend == BLEND_EXPONENTIAL;
}

/* `packed` marks a field in the job's `reconstruct` storage, which only the two projecting blends
 * write and read: the fields between the steps of an APE stage. */
struct link_operand {
    void *field;
    bool packed;
};

struct staple_plane {
    int nu;
    struct link_operand along, across;
};

struct link_update {
    int mu, plane_count;
    struct link_operand out, base;
    void *pairs;
    void *memory_in, *memory_out, *force; /* link fields that hold elements of the algebra */
    struct staple_plane planes[SPACE_DIRECTIONS];
};

enum { MOST_UPDATES = DIRECTIONS * SPACE_DIRECTIONS };

/* Independent updates, alike in their number of planes and in what is packed: no `out` is read in the same
 * pass. */
struct smear_pass {
    enum blend blend;
    double link_weight, staple_weight; /* projections: |link_weight| + staples * |staple_weight| <= 1 */
    double time_weight, rectangle_weight, memory_weight;
    double embedded[2];  /* unless both are 0, `memory_out` gets this combination of Z and Z' in place of Z */
    bool is_within_step; /* a later pass removes the rounding errors of `out` */
    bool is_in_rings;    /* see field/links/rings.h */
    int update_count;
    struct link_update updates[MOST_UPDATES];
};

/* A field strength: the weighted sum of clovers whose four leaves are loops of `along` by `across` links.
 * The first is the plaquettes'. lines[n - 1] has the straight products of n links. */
enum { MAX_LEAF_SIDE = 3, MAX_CLOVERS = 3 };
struct clover_sum {
    int count;
    struct clover_term {
        int along, across;
        double weight;
    } terms[MAX_CLOVERS];
};

/* psi <- a psi + b H psi, where
 *     H psi(x) = sum_j [ e^(i phase_j) U_j(x) psi(x+j) + e^(-i phase_j) U_j(x-j)^+ psi(x-j) ]. */
struct wuppertal {
    double a, b, phase[SPACE_DIRECTIONS];
    int steps;
    /* Jacobi smearing, which has no phases: these vectors, shaped like psi, take its place in `a psi`. */
    const void *origin;
    int first_slice; /* the stored slice of the links that belongs to the vectors' slice 0 */
    bool one_slice;  /* the source lives on one slice by its nature, whatever the slab */
};

/* Philox4x32-10 at the counter (site number, stream): the same numbers on every device. */
struct noise {
    uint32_t key[2];
    uint64_t stream;
    int first_time; /* the time coordinate of the first slice to fill */
};

/* Random roots of 1, for up to 4 spins. With dilution there are vectors for each piece, which are zero
 * outside it: spin runs fastest, then colour, then the parity of x + y + z + t. */
struct noise_pattern {
    int roots; /* 2 or 4 */
    bool by_color, by_parity;
    bool is_color_diagonal; /* every colour has the numbers of the first */
};

/* Gauge fixing in the first `directions`, 3 or 4. With W_mu(x) = g(x) U_mu(x) g(x+mu)^+, it minimises
 * -sum Re Tr W. The gradient is the Hermitian D for which i D = sum_mu TA(W_mu(x) - W_mu(x-mu)), and the
 * product of two such fields sums Tr(a b). All but `spectra` are link fields. */
struct gauge_fields {
    int directions;
    struct links rotated;                   /* W */
    void *transform, *gradient, *direction; /* g, and two elements of the algebra */
    float *spectra;                         /* a spectrum for each slice of a kernel's range */
};

/* A number for each slice of a kernel's range. The last one also holds for all further slices. */
enum { MOST_SLICE_VALUES = 64 };
struct slice_values {
    int count;
    double of[MOST_SLICE_VALUES];
};

PORTABLE double slice_value(const struct slice_values *values, int nth) {
    return values->of[nth < values->count ? nth : values->count - 1];
}

struct slice_factors {
    struct slice_values re, im;
};

/* Ways to cut a slice with even extents into sublattices, each of which is a slice of a smaller grid. */
enum partition {
    PARTITION_NONE,
    PARTITION_PARITY,  /* the parity of x + y + z; the grid has half the sites along x */
    PARTITION_CORNERS, /* the parities of x, y and z, as bits 0 to 2; the grid has half of each extent */
    PARTITIONS
};

/* Of one slice of matrices in the raw memory of sublattices. */
static inline size_t scattered_matrix_bytes(const struct lattice *lattice) {
    return slice_sites(lattice) * (size_t)((lattice->colors - 1) * lattice->colors) * 2 * sizeof(double);
}

/* The k-th slice of a kernel's range is sublattice first + k % count of slice k / count in raw memory. */
struct sublattices {
    enum partition partition;
    int first, count;
};

/* to_k <- hop_k H from_k + own_k self_k for `count` vectors on one slice, with H as in `struct wuppertal`
 * but without phases. `to` may be `self`, which is NULL if there is no such term. On the grid of
 * PARTITION_PARITY the links have two slices, the even and the odd sites; `to` and `self` are then on the
 * sites of `parity`, and `from` on the others. */
enum { ALL_PARITIES = -1 };
struct hopping_step {
    struct links links;
    int parity, count;
    void *to;
    const void *from, *self;
    struct slice_values hop;
    struct slice_factors own;
};

/* A spectrum is an element of the algebra on one slice, or its Fourier transform, as this many complex fields
 * in single precision and site order. Pairs of real fields can be transformed as one, since filters are even.
 */
PORTABLE int spectrum_fields(int colors) {
    return colors * colors / 2;
}

/* A GPU transforms spectra in batches of a fixed size, so that no bit depends on how many there are. Their
 * memory has room for whole batches. A batch stays in the cache. */
static inline int fourier_batch(const struct lattice *lattice) {
    uint64_t slices = (1 << 19) / slice_sites(lattice), most = (uint64_t)lattice->extent[TIME];
    return slices < 1 ? 1 : (int)(slices < most ? slices : most);
}

/* A recursion through `count` spectra, for each of their reals x:  s <- x + ratio s,  x <- gain s.
 * The tables have a factor for each real of one complex field. */
struct mode_filter {
    float *spectra;
    int count, fields;
    size_t reals; /* of a field */
    bool backwards;
    const float *ratio; /* NULL: 0 */
    const float *gain;  /* NULL: the spectra stay as they are */
    /* s begins as `entry` times `start`, and ends in `end`. These two are spectra; NULL stands for 1, 0,
     * nowhere. */
    const float *entry, *start;
    float *end;
};

/* exp(2 pi i sum_j k_j x_j / L_j) on some sites of the slice at `time`, which counts in their parity. */
enum wall_sites { WALL_ALL, WALL_EVEN, WALL_ODD, WALL_CORNER };
struct wall {
    double momentum[SPACE_DIRECTIONS];
    enum wall_sites sites;
    int time;
};

enum { DECODED_NEGATED, DECODED_ZERO, DECODED_TRACE, DECODED_SUMS };
enum { PLAQUETTE_SPATIAL, PLAQUETTE_TEMPORAL, PLAQUETTE_SUMS };
enum {
    CLOVER_SPATIAL_ENERGY = PLAQUETTE_SUMS,
    CLOVER_TEMPORAL_ENERGY,
    CLOVER_CHARGE,
    CLOVER_SUMS,
};
enum { COMPLEX_RE, COMPLEX_IM, COMPLEX_SUMS };
enum { MOMENT_DENSITY, MOMENT_DENSITY_R2, MOMENT_AMPLITUDE, MOMENT_AMPLITUDE_R2, MOMENT_SUMS };
enum { GRADIENT_SQUARED, GRADIENT_TRACE, GRADIENT_BY_EARLIER, GRADIENT_BY_DIRECTION, GRADIENT_SUMS };
enum { DIRECTION_CURVATURE, DIRECTION_SQUARED, DIRECTION_FOURTH, DIRECTION_SUMS };

/* No kernel gives more for a slice. */
enum { MAX_SLICE_SUMS = 5 };

enum { STORED_PLAQUETTE, STORED_TRACE, STORED_SUMS };
enum { SITES_NOT_FINITE, SITES_NOT_ZERO, SITES_NOT_FAINT, SITE_COUNTS };

/* Whether numbers survive a change of precision. They underflow if a slice is not zero, but has no number
 * that the lower precision holds with all its digits. */
enum conversion { CONVERSION_OK, CONVERSION_OVERFLOWS, CONVERSION_UNDERFLOWS };

/* The vectors of a site in a file: number i is vector from[i] of a set, or zero if that is negative. */
enum { MAX_ORDERED_VECTORS = 96 };
struct vector_order {
    int16_t from[MAX_ORDERED_VECTORS];
};

/* A stored link may miss SU(Nc) by this much in any element of U U^+ - 1 or of its last row. */
#define UNITARITY_TOLERANCE 1e-4

/* One precision and one number of colours. */
struct kernels {
    /* `reconstruct` is 18, 12 or 8. NULL if the device has no memory for its tables. */
    struct grid *(*grid_create)(const struct lattice *lattice, int reconstruct);
    void (*grid_destroy)(struct grid *grid);

    /* Waits. True if a link was refused since the last call. */
    bool (*take_fault)(struct grid *grid, struct link_fault *fault);

    /* `raw` begins with the range's first slice. A time link that is zero stays zero, and one that is
     * minus an SU(3) matrix loses its sign; both are counted. Any other link outside SU(Nc) is a fault.
     * DECODED_TRACE sums Re Tr of the four links as stored. */
    void (*decode_links)(struct grid *grid, struct links links, const void *raw, struct encoding encoding,
                         struct slices slices, struct sum *sums);
    /* Writes only the set of `directions`, those in `negated` with a minus sign, with all rows. */
    void (*encode_links)(struct grid *grid, void *raw, struct encoding encoding, struct links links,
                         unsigned directions, unsigned negated, struct slices slices);
    /* Re Tr of the six plaquettes and the four links at each site, from all rows as they are stored. `raw`
     * holds `count` slices, and the spatial links of the next. */
    void (*measure_stored_links)(struct grid *grid, const void *raw, struct encoding encoding, int count,
                                 struct sum *sums);
    /* SU(Nc) matrices from the rows of bias * 1 + Gaussian noise: Haar-distributed at bias 0. Fields may be
     * NULL. */
    void (*random_links)(struct grid *grid, struct links links, struct noise noise, double bias,
                         struct slices slices);

    /* A sum too singular to project is a fault; the link is then kept. */
    void (*smear)(struct grid *grid, const struct smear_pass *pass, struct slices slices);

    /* Re Tr of the three spatial and of the three temporal plaquettes at each site. Reads t + 1. */
    void (*plaquette)(struct grid *grid, struct links links, struct slices slices, struct sum *sums);
    /* The plaquette's sums, and the densities of energy and topological charge, fully normalised. Reads as
     * many slices behind and ahead as the longest leaf has links. */
    void (*clover)(struct grid *grid, const struct links lines[MAX_LEAF_SIDE],
                   const struct clover_sum *strength, struct slices slices, struct sum *sums);
    /* One sum: the squared Frobenius norm of links - exp(exponents) before, over the four directions. */
    void (*step_error)(struct grid *grid, struct links links, struct links before, struct links exponents,
                       struct slices slices, struct sum *sums);
    /* Multiplies `line`, one slice of a link field (taken as 1 if `start`), by the time links of the
     * range in turn. Gives one complex sum in all: Tr of the new line. The range is not empty. */
    void (*polyakov_time)(struct grid *grid, void *line, bool start, const void *time_links,
                          struct slices slices, struct sum *sums);
    /* Complex: Tr of each line that winds around the spatial direction mu, counted once. */
    void (*polyakov_space)(struct grid *grid, const void *field, int mu, struct slices slices,
                           struct sum *sums);
    /* Makes `line` the product of `length` links of `field` along mu, from that of length - 1 in `shorter`,
     * which may be the same field. */
    void (*extend_line)(struct grid *grid, void *line, const void *shorter, const void *field, int mu,
                        int length, struct slices slices);
    /* One sum: Re Tr of the three r by t loops at each site, from lines of length r in space and t in
     * time. Reads the spatial lines t slices ahead. */
    void (*wilson_loop)(struct grid *grid, struct links lines, int r, int t, struct slices slices,
                        struct sum *sums);

    /* Between one field of SU(Nc) matrices and raw memory with Nc vectors a site, its rows. Nothing is
     * checked. Without `raw`, the field becomes 1. */
    void (*decode_matrices)(struct grid *grid, void *field, const void *raw, struct encoding encoding,
                            struct slices slices);
    void (*encode_matrices)(struct grid *grid, void *raw, struct encoding encoding, const void *field,
                            struct slices slices);
    /* Makes the first `directions` of W. With `ends`, g is 1 on the slices that the time links lead to. */
    void (*transform_links)(struct grid *grid, struct links rotated, struct links links,
                            const void *transform, int directions, bool ends, struct slices slices);
    /* Sums D^2, Re Tr W, and the products of D with `gradient` and `direction`; then stores D in `gradient`
     * and `spectra`. Without those fields it gives only the first two. */
    void (*gauge_gradient)(struct grid *grid, const struct gauge_fields *fields, struct slices slices,
                           struct sum *sums);
    /* One sum: the product of `gradient` with `spectra`, which then take its place. */
    void (*take_spectra)(struct grid *grid, const struct gauge_fields *fields, struct slices slices,
                         struct sum *sums);
    /* Of d = gradient + beta direction: the second derivative in the step below, Tr d^2, and the square of
     * that. */
    void (*gauge_curvature)(struct grid *grid, const struct gauge_fields *fields,
                            const struct slice_values *beta, struct slices slices, struct sum *sums);
    /* direction <- d, and g <- exp(-i step d) g. A step of 0 clears `gradient` and `direction`. */
    void (*gauge_step)(struct grid *grid, const struct gauge_fields *fields, const struct slice_values *beta,
                       const struct slice_values *step, struct slices slices);

    /* Vector c becomes the unit vector of colour c at `position`, or on the wall if that is NULL. */
    void (*unit_source)(struct grid *grid, struct vectors vectors, const int *position, struct wall wall);
    void (*noise_source)(struct grid *grid, struct vectors vectors, struct noise noise,
                         struct noise_pattern pattern);
    /* The vectors are those of the encoding: in turn, unless there is an `order`. Both wait. */
    enum conversion (*decode_vectors)(struct grid *grid, struct vectors vectors, const void *raw,
                                      struct encoding encoding);
    enum conversion (*encode_vectors)(struct grid *grid, void *raw, struct encoding encoding,
                                      struct vectors vectors, const struct vector_order *order);
    /* SITE_COUNTS sums. A site is faint if none of its numbers reaches `least` in size. */
    void (*count_sites)(struct grid *grid, struct vectors vectors, double least, struct sum *sums);

    /* Between the first `slices` of one field and sublattices of raw memory. That holds the host's complex
     * doubles: on each slice the first number of all sites, then the second, and so on. A matrix is its first
     * Nc - 1 rows. On the way out, vectors are multiplied by any `factors`, replace what is there, unless
     * `adds`, and give their squared norms to any `sums`. With an `encoding`, they are written as in a file.
     */
    void (*gather_matrices)(struct grid *grid, void *field, int slices, const void *raw,
                            struct sublattices from);
    void (*gather_vectors)(struct grid *grid, void *field, int slices, const void *raw,
                           struct sublattices from);
    void (*scatter_matrices)(struct grid *grid, void *raw, const void *field, struct slices slices);
    void (*scatter_vectors)(struct grid *grid, void *raw, const struct encoding *encoding,
                            struct sublattices to, bool adds, const void *field, int slices,
                            const struct slice_factors *factors, struct sum *sums);
    void (*hop)(struct grid *grid, const struct hopping_step *step);

    /* Smears in place. May leave the vectors unfinished once a stop is requested (base/stop.h). */
    size_t (*wuppertal_scratch_bytes)(const struct grid *grid, int vector_count, int slice_count,
                                      bool has_origin);
    void (*wuppertal)(struct grid *grid, struct vectors vectors, struct links links,
                      const struct wuppertal *smearing, void *scratch);

    /* Complex: sum of conj(a) b over all vectors, in double. */
    void (*inner_product)(struct grid *grid, struct vectors a, struct vectors b, struct sum *sums);
    /* With the density |psi|^2 summed over all vectors, the amplitude its root, and r the distance from
     * the nearest image of `centre`. */
    void (*moments)(struct grid *grid, struct vectors vectors, const int *centre, struct sum *sums);
};

/* The host's side of a transfer: `move` reads or writes the piece at `offset` of the whole. Pieces go
 * to several threads at once, unless `in_order`. */
struct transfer {
    bool (*move)(void *context, void *piece, uint64_t offset, size_t bytes, struct failure *failure);
    void *context;
    bool in_order;
};

/* Columns of complex doubles in device memory, each `stride` numbers after the last. */
struct columns {
    void *data;
    size_t rows, stride;
    int count;
};

/* What another process on the same host needs to reach some device memory. */
struct memory_handle {
    char bytes[64];
};

struct device {
    bool is_gpu;
    size_t filling_sites; /* a launch on fewer leaves it partly idle */
    char name[320];       /* for people and the log */
    char uuid[48];        /* GPUs only */

    const struct kernels *(*kernels)(enum precision precision, int colors);

    /* What can be allocated now; on the CPU, within the cgroup's limit. */
    size_t (*free_bytes)(void);
    void *(*allocate)(size_t bytes); /* NULL if there is no room */
    void (*release)(void *memory);
    /* Host memory that the device copies to and from directly; NULL if there is no room. */
    void *(*allocate_pinned)(size_t bytes);
    void (*release_pinned)(void *memory);
    /* GPUs only. A whole allocation is exported, and lasts until no process has it imported. Either may
     * decline, as between cards that cannot reach each other. */
    bool (*export_memory)(void *memory, struct memory_handle *handle);
    void *(*import_memory)(const struct memory_handle *handle);
    void (*release_imported)(void *memory);
    /* Between any of these kinds of memory. */
    void (*copy)(void *to, const void *from, size_t bytes);

    /* Host to device, and device to host. Complete on return. */
    bool (*fill)(void *memory, size_t bytes, struct transfer transfer, struct failure *failure);
    bool (*drain)(const void *memory, size_t bytes, struct transfer transfer, struct failure *failure);

    /* The share in the payload's checksum of `sites` raw sites, of which the first is number `first_site`. */
    struct checksum (*checksum)(const void *raw, struct encoding encoding, int colors, uint64_t first_site,
                                uint64_t sites);
    /* Copies the set of `directions` between raw links, exactly if the precisions allow. `to` has all rows.
     */
    void (*recode_links)(void *to, struct encoding to_encoding, const void *from,
                         struct encoding from_encoding, int colors, unsigned directions, uint64_t sites);

    /* The spatial Fourier transform of `count` spectra, in place and not normalised. */
    bool (*fourier)(const struct lattice *lattice, float *spectra, int count, bool inverse,
                    struct failure *failure);
    void (*filter_modes)(const struct mode_filter *filter);

    /* GPUs only. Another thread may call it in good time, to spare the next two the start of their library.
     */
    void (*prepare_products)(void);
    /* out = a^+ b for long columns, and out = a b for a small b. The bits depend on the shapes. */
    bool (*overlaps)(struct columns out, struct columns a, struct columns b, struct failure *failure);
    bool (*combine)(struct columns out, struct columns a, struct columns b, struct failure *failure);

    /* Waits for all work so far. A device fault, here or in any earlier call, is FAILURE_STOPPED. */
    bool (*wait)(struct failure *failure);
};

/* With `threads` 0, as many as OpenMP would take. */
const struct device *cpu_open(int threads);

/* The number of visible GPUs: 0 without a driver, or in a build without CUDA; -1, with the failure,
 * if there is a driver that does not work. */
int gpu_count(struct failure *failure);
/* From any thread; a process keeps to one GPU. `threads` bounds those of transfers. A card that can never
 * run this build is FAILURE_USAGE. */
const struct device *gpu_open(int index, int threads, struct failure *failure);
