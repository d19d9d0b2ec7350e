#include "engine/halo.h"

#include "base/memory.h"
#include "engine/ranks.h"
#include "field/transfers.h"

#include <stdlib.h>

/* A device fault in the midst of an exchange is recorded, but the messages still go, or others would wait. */
struct exchange {
    struct peers peers;
    struct config_run *run;
    void *out, *in; /* one slice of a link field each */
};

static struct exchange *exchange_of(const struct slab *slab) {
    return (struct exchange *)slab->peers;
}

static void shift_slice(struct slab *slab, char *field, int from, int to, int distance) {
    const struct exchange *exchange = exchange_of(slab);
    size_t bytes = slab->grid->link_slice_bytes;
    drain_to_host(slab->device, exchange->out, field + (size_t)from * bytes, bytes, slab->failure);
    ranks_shift(exchange->out, exchange->in, bytes, distance);
    fill_from_host(slab->device, field + (size_t)to * bytes, exchange->in, bytes, slab->failure);
}

/* Nearest slices first, so that a slab thinner than the halo can pass on what it has just received. */
static bool share(struct slab *slab, void *field, int behind, int ahead) {
    if (!config_run_agree(exchange_of(slab)->run))
        return false;
    for (int i = 0; i < ahead; i++)
        shift_slice(slab, field, i, slab->count + i, -1);
    for (int i = 1; i <= behind; i++)
        shift_slice(slab, field, (slab->count - i + slab->ring) % slab->ring, slab->ring - i, 1);
    return !slab->failure->kind;
}

struct leg {
    struct slab *slab;
    void *slice;
    void (*work)(struct slab *slab);
};

static void run_leg(void *context) {
    const struct leg *leg = context;
    struct slab *slab = leg->slab;
    void *baton = exchange_of(slab)->in;
    size_t bytes = slab->grid->link_slice_bytes;
    if (slab->first_time > 0)
        fill_from_host(slab->device, leg->slice, baton, bytes, slab->failure);
    leg->work(slab);
    drain_to_host(slab->device, baton, leg->slice, bytes, slab->failure);
}

/* Between rounds the slice stays in rank 0's buffer: a job that has several rounds shares no halos. */
static bool relay(struct slab *slab, void *slice, void (*work)(struct slab *slab)) {
    const struct exchange *exchange = exchange_of(slab);
    if (!config_run_agree(exchange->run))
        return false;
    ranks_relay(exchange->in, slab->grid->link_slice_bytes, run_leg, &(struct leg){slab, slice, work});
    return !slab->failure->kind;
}

struct peers *exchange_create(struct config_run *run, const struct grid *grid) {
    if (ranks_count() == 1)
        return NULL;
    struct exchange *exchange = allocate(1, sizeof *exchange);
    *exchange = (struct exchange){
        {share, relay}, run, allocate(1, grid->link_slice_bytes), allocate(1, grid->link_slice_bytes)};
    return &exchange->peers;
}

void exchange_destroy(struct peers *peers) {
    struct exchange *exchange = (struct exchange *)peers;
    if (!exchange)
        return;
    free(exchange->out);
    free(exchange->in);
    free(exchange);
}
