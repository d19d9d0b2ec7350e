#include "field/pool.h"

#include <sys/param.h>

void pool_begin_pass(struct field_pool *pool, const struct pass *pass) {
    int16_t field = 0;
    for (field_set wanted = pass->writes | pass->temporaries; wanted;) {
        while (pool->users[field])
            field++;
        pool->users[field] = 1;
        pool->out[take_name(&wanted)] = field;
        pool->count = MAX(pool->count, field + 1);
    }
}

static void forget(struct field_pool *pool, field_set names) {
    for (field_set rest = names & pool->named; rest;)
        pool->users[pool->in[take_name(&rest)]]--;
    pool->named &= ~names;
}

void pool_end_pass(struct field_pool *pool, const struct pass *pass) {
    forget(pool, pass->writes | pass->temporaries);
    for (field_set rest = pass->writes | pass->temporaries; rest;) {
        int name = take_name(&rest);
        pool->in[name] = pool->out[name];
    }
    pool->named |= pass->writes | pass->temporaries;
    forget(pool, pass->last_reads | pass->temporaries);
}

void pool_follow_branch(struct field_pool *pool, const struct action *action) {
    enum stage_role role = action->stage->type->role;
    pool->depth -= role == ROLE_BRANCH_END;
    int16_t *kept = pool->branch_links[pool->depth];
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (role == ROLE_BRANCH) {
            kept[mu] = pool->in[mu];
            pool->users[kept[mu]]++;
        } else if (role == ROLE_BRANCH_END) {
            pool->users[pool->in[mu]]--;
            pool->in[mu] = kept[mu];
        }
    pool->depth += role == ROLE_BRANCH;
}
