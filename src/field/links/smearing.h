/* What the link-smearing stages share. Each is a series of passes (backend.h), which run only on the
 * slices that later actions use, and after the halos that they read have been exchanged. */
#pragma once

#include "field/links/form_factor.h"
#include "field/slab.h"
#include "field/stage.h"

/* One step on the current links: those of `links` are blended with their staples in the `planes`. */
struct link_step {
    unsigned links, planes;
    struct smear_pass weights; /* without updates; those of projections in any normalisation */
    bool packed_in, packed_out;
    struct links memory;
};

static inline int direction_count(unsigned directions) {
    return __builtin_popcount(directions);
}

/* The weights of one step of (1 - alpha) U + alpha (mean staple), or of its stout equivalent. */
struct smear_pass smearing_weights(enum blend blend, double alpha, int plane_count);

/* The weights of exp(rho TA(S U^+)) U, where `epsilon` mixes in rectangles: 1 is none, 0 is Symanzik's. */
struct smear_pass stout_weights(double rho, double epsilon);

/* That of the same step, without its `limit`. */
struct form_factor stout_form_factor(unsigned links, double rho, double epsilon);

enum blend parameter_projection(struct stage *stage);

/* Declares the stage's reach and memory, once its `steps` are known. */
void smearing_declare(struct stage *stage, unsigned links, unsigned planes, bool has_rectangles);

bool smearing_pass(const struct action *action, struct slab *slab, struct smear_pass pass);
bool smearing_step(const struct action *action, struct slab *slab, const struct link_step *step);

/* The fields of `links` that are not NULL become the current ones. */
void smearing_adopt(struct slab *slab, struct links links);

/* Called after each step, numbered from 0: heeds signals, and reports a link that could not be smeared. */
bool smearing_check(const struct action *action, struct slab *slab, long step);
