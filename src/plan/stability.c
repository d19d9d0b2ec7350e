#include "plan/stability.h"

#include "field/links/form_factor.h"
#include "job/parameters.h"
#include "stage/table.h"

#include <math.h>
#include <sys/param.h>

/* A limit itself is stable, in whatever convention it was rounded. */
static const double one = 1 + 1e-12;

/* Growth and damping cancel only within this factor. On links the modes mix, so that a damped one is
 * refilled, and a grown one spoils the others. A source is smeared linearly, and loses only digits. */
static const double reversible_on_links = 4, reversible_on_sources = 100;

struct smearing_sequence {
    double growth[MODES];
    const struct form_factor *last; /* or NULL */
    const struct stage *unstable;   /* the first whose growth is not yet damped again, or NULL */
    double peak;                    /* the largest growth since then */
};

static struct smearing_sequence empty_chain(void) {
    struct smearing_sequence chain = {0};
    for (int i = 0; i < MODES; i++)
        chain.growth[i] = 1;
    return chain;
}

static double largest_growth(const struct smearing_sequence *chain) {
    double largest = 0;
    for (int i = 0; i < MODES; i++)
        largest = MAX(largest, chain->growth[i]);
    return largest;
}

/* A factor that is not a number counts as amplifying. */
static bool amplifies(double factor) {
    return !(fabs(factor) <= one);
}

static bool has_amplifying_stage(const struct stage *stage) {
    double factors[MODES];
    if (stage->form_factor && !parameter_allows_unstable(stage)) {
        form_factor_values(stage->form_factor, factors);
        for (int i = 0; i < MODES; i++)
            if (amplifies(factors[i]))
                return true;
    }
    for (size_t i = 0; i < stage->child_count; i++)
        if (has_amplifying_stage(&stage->children[i]))
            return true;
    return false;
}

/* Under another momentum or stride other waves are the short ones, and any of them may have grown the most.
 */
static void follow_momentum(struct smearing_sequence *chain, const struct form_factor *form) {
    bool shifts = chain->last && form->stride != chain->last->stride;
    for (int mu = 0; chain->last && mu < SPACE_DIRECTIONS; mu++)
        shifts |= form->momentum[mu] != chain->last->momentum[mu];
    chain->last = form;
    if (!shifts)
        return;
    double largest = largest_growth(chain);
    for (int i = 0; i < MODES; i++)
        chain->growth[i] = largest;
}

/* By squaring, on all modes at once, which is many times as fast as pow. */
static void find_powers(const double factors[MODES], long exponent, double powers[MODES]) {
    /* Squares stay clear of the subnormal numbers, which are slow. */
    const double negligible = 1e-12;
    double squares[MODES];
    for (int i = 0; i < MODES; i++) {
        powers[i] = 1;
        squares[i] = fabs(factors[i]);
    }
    for (; exponent > 0; exponent /= 2)
        for (int i = 0; i < MODES; i++) {
            powers[i] *= exponent % 2 ? squares[i] : 1;
            squares[i] = MAX(negligible, squares[i] * squares[i]);
        }
}

static bool refuse(const struct smearing_sequence *chain, struct failure *failure) {
    const struct stage *stage = chain->unstable;
    const double huge = 1e100;
    return element_fail(
        stage->element, failure,
        "is unstable: the smearing up to here amplifies short modes by %s%.4g, and so roughens "
        "the %s. Steps are stable %s. Stay within that limit, or add "
        "unstable=\"allow\"",
        chain->peak > huge ? "more than " : "", MIN(chain->peak, huge), stage->source ? "source" : "links",
        stage->form_factor->limit);
}

static bool add_smearing(struct smearing_sequence *chain, const struct stage *stage,
                         struct failure *failure) {
    const struct form_factor *form = stage->form_factor;
    double reversible = stage->source ? reversible_on_sources : reversible_on_links;
    bool allowed = parameter_allows_unstable(stage);
    double factors[MODES], powers[MODES], peak = 0;
    follow_momentum(chain, form);
    form_factor_values(form, factors);
    find_powers(factors, stage->steps - 1, powers);
    for (int i = 0; i < MODES; i++) {
        if (allowed && amplifies(factors[i]))
            continue;
        double before_last_step = chain->growth[i] * powers[i];
        double growth = before_last_step * fabs(factors[i]);
        chain->growth[i] = MAX(growth, 1 / reversible);
        if (!amplifies(factors[i]) || growth <= one)
            continue;
        if (!(factors[i] < 0 && -factors[i] <= form->harmless.factor * one &&
              before_last_step <= form->harmless.growth * one))
            peak = isnan(growth) ? HUGE_VAL : MAX(peak, growth);
    }
    if (peak > 0) {
        chain->peak = chain->unstable ? MAX(chain->peak, peak) : peak;
        chain->unstable = chain->unstable && peak <= reversible ? chain->unstable : stage;
    } else if (chain->unstable && largest_growth(chain) <= one) {
        chain->unstable = NULL;
    }
    return peak <= reversible || refuse(chain, failure);
}

static bool may_use(const struct smearing_sequence *chain, struct failure *failure) {
    return !chain->unstable || refuse(chain, failure);
}

/* Goes on from `chain` until `end` or the end of the branch, and moves `*next` there. */
static bool check_calls(const struct call **next, const struct call *end, struct smearing_sequence chain,
                        struct failure *failure) {
    while (*next < end && (*next)->stage != &branch_end_stage) {
        const struct call *call = (*next)++;
        const struct stage *stage = call->stage;
        enum stage_role role = stage->type->role;
        /* A flow both smears and measures, from its start to its end. */
        bool uses = !stage->form_factor || stage->type->log;
        if (uses && !may_use(&chain, failure))
            return false;
        if (stage->form_factor && stage->steps > 0 &&
            (!add_smearing(&chain, stage, failure) || (uses && !may_use(&chain, failure))))
            return false;
        if (role == ROLE_SOURCE && !check_calls(next, *next + call->child_count, empty_chain(), failure))
            return false;
        if (role == ROLE_BRANCH) {
            if (!check_calls(next, end, chain, failure))
                return false;
            ++*next;
        }
    }
    return may_use(&chain, failure);
}

bool plan_check_stability(const struct plan *plan, struct failure *failure) {
    const struct call *next = plan->calls;
    return !has_amplifying_stage(&plan->root) ||
           check_calls(&next, plan->calls + plan->call_count, empty_chain(), failure);
}
