/* How a configuration is cut into slabs, and the device memory that this takes (docs/memory.md). */
#pragma once

#include "plan/requirements.h"

struct memory_plan {
    bool streams; /* or else each rank holds its one slab throughout, and exchanges halos */
    int slab_count, slab_slices;
    int halo_ahead, halo_behind;
    int chunk_slices; /* sources are smeared, and a held slab is read, in runs of this many */
    int piece_halo;   /* the slices ahead that are read with each piece */
    int piece_slices; /* the most that is read at once, without those */
    int batch_vectors;

    /* The parts of the memory, in this order. */
    size_t slot_bytes; /* WRITE_SLOTS times */
    int field_count;
    size_t field_bytes;
    int piece_buffers;
    size_t piece_bytes;
    size_t wrap_bytes, line_bytes, vector_bytes, scratch_bytes;

    size_t bytes, least_bytes; /* of all; and of the smallest layout that would do */
};

struct memory_request {
    const struct action_list *list;
    const struct requirements *needs;
    const struct field_file *input;
    const struct grid *grid;
    enum precision precision;
    bool is_gpu, one_slab;
    int ranks;
    size_t budget;
};

/* If nothing fits the budget, it fails, and gives the smallest layout. */
bool memory_plan_choose(struct memory_plan *layout, const struct memory_request *request,
                        struct failure *failure);

/* Slabs differ by at most one slice. Those from `slab_count` on are empty, and start at the end. */
int layout_slab_start(const struct memory_plan *layout, int slab, int time_extent);
