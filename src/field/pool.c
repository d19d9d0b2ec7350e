#include "field/pool.h"

#include <sys/param.h>

static void forget(struct field_pool *pool, field_set names) {
    for (field_set rest = names & pool->named; rest;)
        pool->users[pool->in[take_name(&rest)]]--;
    pool->named &= ~names;
}

static void name_alike(struct field_pool *pool, int group, int original) {
    forget(pool, fields_of(group, ALL_LINKS));
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        pool->in[DIRECTIONS * group + mu] = pool->in[DIRECTIONS * original + mu];
        pool->users[pool->in[DIRECTIONS * group + mu]]++;
    }
    pool->named |= fields_of(group, ALL_LINKS);
}

void pool_begin_pass(struct field_pool *pool, const struct pass *pass) {
    if (pass->keeps_links)
        name_alike(pool, KEPT_LINKS, CURRENT_LINKS);
    int16_t field = 0;
    for (field_set wanted = pass->writes | pass->temporaries; wanted;) {
        while (pool->users[field])
            field++;
        pool->users[field] = 1;
        pool->out[take_name(&wanted)] = field;
        pool->count = MAX(pool->count, field + 1);
    }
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

void pool_take_back(struct field_pool *pool) {
    name_alike(pool, CURRENT_LINKS, KEPT_LINKS);
}

void pool_end_action(struct field_pool *pool) {
    forget(pool, ~fields_of(CURRENT_LINKS, ALL_LINKS));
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
