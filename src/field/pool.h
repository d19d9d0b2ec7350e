/* Which of the link fields in memory each name of field/pass.h stands for, as passes go by.
 *
 * A field is free once no name and no open branch refers to it, and a pass takes the first ones that are. So
 * the same passes always get the same fields: the planner counts them on an empty run, and a wavefront finds
 * in each round what the last one left. */
#pragma once

#include "field/action.h"

/* Above the deepest nesting of a job. */
enum { MAX_BRANCH_DEPTH = 128, MAX_FIELDS = FIELD_NAMES * 2 + MAX_BRANCH_DEPTH * DIRECTIONS };

struct field_pool {
    int count; /* of the fields that have been used */
    field_set named;
    int16_t in[FIELD_NAMES], out[FIELD_NAMES]; /* by name; `out` only during a pass */
    uint8_t users[MAX_FIELDS];
    int depth;
    int16_t branch_links[MAX_BRANCH_DEPTH][DIRECTIONS];
};

/* A pool begins as zeros. */
void pool_begin_pass(struct field_pool *pool, const struct pass *pass);
void pool_end_pass(struct field_pool *pool, const struct pass *pass);

/* Makes the kept links the current ones. */
void pool_take_back(struct field_pool *pool);
/* Frees what is left of an action's own fields. */
void pool_end_action(struct field_pool *pool);

/* Keeps the current links if the action opens a branch, and returns to them if it ends one. */
void pool_follow_branch(struct field_pool *pool, const struct action *action);

/* Removes the lowest name from a set that is not empty. */
static inline int take_name(field_set *set) {
    int name = __builtin_ctzll(*set);
    *set &= *set - 1;
    return name;
}
