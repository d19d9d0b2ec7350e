#include "engine/halo.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/param.h>

struct halo *halo_create(struct config_run *run, struct slab *slab) {
    size_t bytes = run->memory.parts[MEMORY_MESSAGES];
    if (bytes == 0)
        return NULL;
    struct halo *halo = allocate(1, sizeof *halo);
    halo->run = run;
    halo->slab = slab;
    halo->own = schedule_round(&run->memory.schedule, ranks_index(), 0).own;
    mailbox_open(&halo->mailbox, slab->device, bytes, &run->failure);
    return halo;
}

void halo_destroy(struct halo *halo) {
    if (halo)
        mailbox_close(&halo->mailbox);
    free(halo);
}

static char *slice_at(const struct slab *slab, int name, int time) {
    char *field = slab->in[name / DIRECTIONS].along[name % DIRECTIONS];
    return field + (size_t)modulo(time - slab->origin, slab->ring) * slab->grid->link_slice_bytes;
}

/* Lists up to `most` further slices of each field that the pass lacks on this side. */
static void list_slices(struct halo *halo, const struct field_pool *pool, const struct pass *pass,
                        enum side side, int most) {
    struct halo_fields fields = side == AHEAD ? pass->ahead : pass->behind;
    int reach = side == AHEAD ? pass->reach.ahead : pass->reach.behind;
    struct time_range own = halo->own;
    halo->slice_counts[side] = 0;
    for (field_set rest = fields.next; rest;) {
        int name = take_name(&rest), *valid = &halo->valid[side][pool->in[name]];
        for (int end = MIN(fields.further >> name & 1 ? reach : 1, *valid + most); *valid < end; ++*valid) {
            int from = side == AHEAD ? own.first + *valid : own.end - 1 - *valid;
            int to = side == AHEAD ? own.end + *valid : own.first - 1 - *valid;
            halo->slices[side][halo->slice_counts[side]++] =
                (struct halo_slice){slice_at(halo->slab, name, from), slice_at(halo->slab, name, to)};
        }
    }
}

static bool post(struct halo *halo) {
    const struct device *device = halo->slab->device;
    size_t slice_bytes = halo->slab->grid->link_slice_bytes, bytes[SIDES] = {0};
    mailbox_next(&halo->mailbox, halo->messages);
    for (enum side side = 0; side < SIDES; side++)
        for (int i = 0; i < halo->slice_counts[side]; i++, bytes[side] += slice_bytes)
            device->copy((char *)halo->messages[side].out + bytes[side], halo->slices[side][i].from,
                         slice_bytes);
    device->wait(&halo->run->failure);
    if (!config_run_agree(halo->run))
        return false;
    mailbox_post(&halo->mailbox, halo->messages, bytes);
    return true;
}

void halo_finish(struct halo *halo) {
    size_t slice_bytes = halo->slab->grid->link_slice_bytes;
    ranks_complete();
    for (enum side side = 0; side < SIDES; side++)
        for (int i = 0; i < halo->slice_counts[side]; i++)
            halo->slab->device->copy(halo->slices[side][i].to,
                                     (char *)halo->messages[side].in + (size_t)i * slice_bytes, slice_bytes);
}

bool halo_start(struct halo *halo, const struct field_pool *pool, const struct pass *pass,
                bool *is_under_way) {
    for (field_set rest = pass->writes | pass->temporaries; rest;) {
        int field = pool->out[take_name(&rest)];
        halo->valid[BEHIND][field] = halo->valid[AHEAD][field] = 0;
    }
    /* A deep halo comes in parts, nearest first, so that a thin slab passes on what it has just received. */
    int most = MIN(MESSAGE_DEPTH, halo->run->memory.schedule.extent / ranks_count());
    *is_under_way = false;
    for (int depth = 0; depth < MAX(pass->reach.behind, pass->reach.ahead); depth += most) {
        if (*is_under_way)
            halo_finish(halo);
        list_slices(halo, pool, pass, BEHIND, most);
        list_slices(halo, pool, pass, AHEAD, most);
        *is_under_way = halo->slice_counts[BEHIND] + halo->slice_counts[AHEAD] > 0;
        if (*is_under_way && !post(halo))
            return false;
    }
    return true;
}
