/* Products of links along short paths in the mu-nu plane, for the rectangles of improved actions. */
#pragma once

#include "site/place.h"

/* A path is a string of steps: 'M' and 'N' go ahead along mu and nu, 'm' and 'n' go back. */
SITE_FN group path_product(const char *path, const void *along, const void *across, const struct place *at,
                           int mu, int nu) {
    group result = group_unit();
    int mu_steps = 0, nu_steps = 0;
    ROLLED
    for (const char *step = path; *step; step++) {
        mu_steps -= *step == 'm';
        nu_steps -= *step == 'n';
        struct hop hop = hop_sum(hop_along(at, mu, mu_steps), hop_along(at, nu, nu_steps));
        matrix link = matrix_at(*step == 'M' || *step == 'm' ? along : across, at, hop);
        if (*step == 'm' || *step == 'n')
            link = adjoint(link);
        result = step == path ? leading_rows(link) : product(result, link);
        mu_steps += *step == 'M';
        nu_steps += *step == 'N';
    }
    return result;
}
