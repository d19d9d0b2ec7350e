/* What the link-smearing stages share. A stage gives one function that makes each of its `smear_pass`es
 * (backend.h) from named fields. What the pass reads and writes, and how far in time, follows from that.
 *
 * At an open end, the lattice goes on as its own mirror image. So the staples that lead inwards count twice
 * there, and the time links that lead out stay zero. */
#pragma once

#include "field/action.h"
#include "field/links/form_factor.h"
#include "field/slab.h"

/* Pass number `index` of the action, with projections in any normalisation. */
typedef struct smear_pass smearing_function(const struct action *action, long index, const struct links *in,
                                            const struct links *out);

/* One step on the current links: those of `links` are blended with their staples in the `planes`. */
struct link_step {
    unsigned links, planes;
    struct smear_pass weights; /* without updates */
    bool packed_in, packed_out;
};

static inline int direction_count(unsigned directions) {
    return __builtin_popcount(directions);
}

/* The weights of one step of (1 - alpha) U + alpha (mean staple), or of its stout equivalent. */
struct smear_pass smearing_weights(enum blend blend, double alpha, int plane_count);

/* The directions in the order that an update has its planes in. */
static inline int nth_plane(int n) {
    return (n + TIME) % DIRECTIONS;
}

enum blend parameter_projection(struct stage *stage);

/* Declares what the stage changes, once its `steps` are known. */
void smearing_declare(struct stage *stage, unsigned links, unsigned planes);

struct smear_pass smearing_step(const struct link_step *step, const struct links *in,
                                const struct links *out);

/* Appends the next pass of the cycle. `launch` calls smearing_launch with the same function. */
void smearing_add_pass(struct action *action, smearing_function *make, launch_function *launch);
bool smearing_launch(const struct action *action, struct slab *slab, long index, smearing_function *make);
