/* Fields on the CPU. Part of place.h.
 *
 * The y and z axes are each cut into equal pieces, so that the slice falls into LANES boxes, one per
 * lane. A block holds the same site of every box, as one `group` or `vector` of lanes; blocks follow
 * one another with x fastest. Neighbours are then whole blocks, except across a box's face, where lanes
 * are permuted. If the pieces overshoot an extent, the surplus lanes repeat the sites they wrap onto,
 * and neighbours across a face are gathered lane by lane. */
#pragma once

/* Where the lanes find the sites j places from the start of their pieces of an axis. */
struct lane_sources {
    mask lane;        /* the axis's share of the lane number */
    int block[LANES]; /* offset in blocks */
    bool one_block;
};

struct split_axis {
    int piece;                    /* sites per piece */
    int start[LANES];             /* where each lane's piece begins */
    struct lane_sources *sources; /* for each j below the extent */
};

struct layout {
    int extent[SPACE_DIRECTIONS], volume;
    struct split_axis y, z;
    uint16_t odd_lanes; /* a bit for each whose box begins at an odd y + z */
    ptrdiff_t slice_blocks;
    size_t vector_slice_bytes;
    uint64_t *fault;
};

struct hop {
    ptrdiff_t blocks; /* as if the box had no faces */
    int y, z;
    bool leaves_box;
    uint16_t resting; /* a bit for each lane that does not hop; such a hop counts as leaving the box */
};

struct place {
    const struct layout *layout;
    int x, y, z; /* within the box */
    int slice, ring, nth;
    ptrdiff_t block;
    struct hop neighbour[DIRECTIONS][2]; /* behind and ahead */
};

SITE_FN struct hop hop_here(void) {
    return (struct hop){0};
}

SITE_FN struct hop computed_hop(const struct place *at, int mu, int n) {
    const struct layout *layout = at->layout;
    if (mu == 0)
        return (struct hop){.blocks = wrapped_step(at->x, n, layout->extent[0])};
    if (mu == TIME)
        return (struct hop){.blocks = wrapped_step(at->slice, n, at->ring) * layout->slice_blocks};
    int y = mu == 1 ? wrapped_step(at->y, n, layout->extent[1]) : 0;
    int z = mu == 2 ? wrapped_step(at->z, n, layout->extent[2]) : 0;
    return (struct hop){(ptrdiff_t)layout->extent[0] * (y + layout->y.piece * z), y, z,
                        at->y + y >= layout->y.piece || at->z + z >= layout->z.piece, 0};
}

/* Finds the block and the neighbours of a place that begins a row. */
SITE_FN void settle_place(struct place *at) {
    const struct layout *layout = at->layout;
    at->block = at->slice * layout->slice_blocks + at->x +
                (ptrdiff_t)layout->extent[0] * (at->y + layout->y.piece * at->z);
    EACH(mu, DIRECTIONS)
        EACH(ahead, 2)
            at->neighbour[mu][ahead] = computed_hop(at, mu, 2 * ahead - 1);
}

/* To the next site along x. Copying whole hops would make the processor wait for the last site's stores. */
SITE_FN void advance_place(struct place *at) {
    at->x++;
    at->block++;
    EACH(ahead, 2)
        at->neighbour[0][ahead].blocks = computed_hop(at, 0, 2 * ahead - 1).blocks;
}

SITE_FN struct hop hop_along(const struct place *at, int mu, int n) {
    return n == 1 || n == -1 ? at->neighbour[mu][n > 0] : computed_hop(at, mu, n);
}

SITE_FN struct hop hop_in_rows(const struct place *at, int n, int parity) {
    const unsigned all = (1U << LANES) - 1, odd = at->layout->odd_lanes;
    unsigned resting = ((at->y + at->z) & 1) == parity ? odd : all & ~odd;
    if (resting == all)
        return hop_here();
    return (struct hop){hop_along(at, 0, n).blocks, 0, 0, resting != 0, (uint16_t)resting};
}

SITE_FN struct place in_first_slice(const struct place *at) {
    struct place first = *at;
    first.block -= at->slice * at->layout->slice_blocks;
    first.slice = 0;
    return first;
}

SITE_FN struct hop hop_sum(struct hop a, struct hop b) {
    return (struct hop){a.blocks + b.blocks, a.y + b.y, a.z + b.z, a.leaves_box | b.leaves_box, 0};
}

SITE_FN int unwrapped_coordinate(const struct place *at, int l, int mu) {
    return mu == 0 ? at->x : mu == 1 ? at->y + at->layout->y.start[l] : at->z + at->layout->z.start[l];
}

SITE_FN int coordinate(const struct place *at, int l, int mu) {
    int unwrapped = unwrapped_coordinate(at, l, mu), extent = at->layout->extent[mu];
    return __builtin_expect(unwrapped < extent, 1) ? unwrapped : unwrapped % extent;
}

SITE_FN bool is_site(const struct place *at, int l) {
    return unwrapped_coordinate(at, l, 1) < at->layout->extent[1] &&
           unwrapped_coordinate(at, l, 2) < at->layout->extent[2];
}

SITE_FN int site_in_slice(const struct place *at, int l) {
    const int *extent = at->layout->extent;
    return at->x + extent[0] * (coordinate(at, l, 1) + extent[1] * coordinate(at, l, 2));
}

RARE_FN void refuse_link(const struct place *at, int l, int mu) {
    uint64_t key = fault_key(at->slice, at->layout->volume, site_in_slice(at, l), mu);
#pragma omp critical(link_fault)
    if (key < *at->layout->fault)
        *at->layout->fault = key;
}

/* Blocks hold `width` lanes. */
RARE_FN void gather_block(lane *to, const lane *field, int width, const struct place *at, struct hop hop) {
    const struct layout *layout = at->layout;
    if (hop.resting) {
        mask rests = {0};
        EACH(l, LANES)
            rests[l] = 1 << l;
        rests = (rests & hop.resting) != 0;
        for (int i = 0; i < width; i++)
            to[i] = choose(rests, field[at->block * width + i], field[(at->block + hop.blocks) * width + i]);
        return;
    }
    const struct lane_sources *y = &layout->y.sources[at->y + hop.y], *z = &layout->z.sources[at->z + hop.z];
    ptrdiff_t rows = at->y + hop.y + (ptrdiff_t)layout->y.piece * (at->z + hop.z);
    const lane *origin = field + (at->block + hop.blocks - rows * layout->extent[0]) * width;
    mask from_lane = y->lane + z->lane;
#ifndef __clang__
    if (y->one_block && z->one_block) {
        const lane *block = origin + (ptrdiff_t)(y->block[0] + z->block[0]) * width;
        for (int i = 0; i < width; i++)
            to[i] = __builtin_shuffle(block[i], from_lane);
        return;
    }
#endif
    const real *from[LANES];
    EACH(l, LANES)
        from[l] = (const real *)(origin + (ptrdiff_t)(y->block[l] + z->block[l]) * width) + from_lane[l];
    for (int i = 0; i < width; i++) {
        lane gathered = {0};
        EACH(l, LANES)
            gathered[l] = from[l][i * LANES];
        to[i] = gathered;
    }
}

/* Points into the field where that holds the block as it is, and otherwise fills `spare`. */
SITE_FN const void *block_at(const void *field, size_t block_bytes, const struct place *at, struct hop hop,
                             void *spare) {
    if (__builtin_expect(!hop.leaves_box, 1))
        return (const char *)field + (at->block + hop.blocks) * (ptrdiff_t)block_bytes;
    gather_block(spare, field, (int)(block_bytes / sizeof(lane)), at, hop);
    return spare;
}

SITE_FN group link_at(const void *field, const struct place *at, struct hop hop) {
    group spare;
    return *(const group *)block_at(field, sizeof spare, at, hop, &spare);
}

SITE_FN void link_store(void *field, const struct place *at, group link) {
    ((group *)field)[at->block] = link;
}

SITE_FN algebra algebra_at(const void *field, const struct place *at, struct hop hop) {
    group spare;
    return *(const algebra *)block_at(field, sizeof spare, at, hop, &spare);
}

SITE_FN void algebra_store(void *field, const struct place *at, algebra value) {
    *(algebra *)((group *)field + at->block) = value;
}

typedef struct {
    algebra of[LATTICE_PLANES];
} shared_forces;

SITE_FN void shared_store(shared_forces *shared, int plane, algebra force) {
    shared->of[plane] = force;
}

SITE_FN void shared_wait(void) {}

SITE_FN algebra shared_at(const shared_forces *shared, int plane) {
    return shared->of[plane];
}

typedef struct {
    group of[DIRECTIONS];
} shared_staples;

SITE_FN void staple_store(shared_staples *shared, int member, group staple) {
    shared->of[member] = staple;
}

SITE_FN group staple_at(const shared_staples *shared, int member) {
    return shared->of[member];
}

SITE_FN vector vector_at(const void *field, const struct place *at, struct hop hop) {
    vector spare;
    return *(const vector *)block_at(field, sizeof spare, at, hop, &spare);
}

SITE_FN void vector_store(void *field, const struct place *at, vector value) {
    ((vector *)field)[at->block] = value;
}

/* The CPU always keeps Nc - 1 rows. */
SITE_FN matrix operand_at(struct link_operand operand, int storage, const struct place *at, struct hop hop) {
    (void)storage;
    return completed(link_at(operand.field, at, hop));
}

SITE_FN void operand_store(struct link_operand operand, int storage, const struct place *at, group link) {
    (void)storage;
    link_store(operand.field, at, link);
}
