/* Reals as text, with the fewest digits that give them back exactly. */
#pragma once

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

struct real_text {
    char text[32];
    int digits;
};

static inline struct real_text real_text(double real) {
    for (struct real_text shortest = {.digits = DBL_DIG};; shortest.digits++) {
        snprintf(shortest.text, sizeof shortest.text, "%.*g", shortest.digits, real);
        if (shortest.digits == DBL_DECIMAL_DIG || strtod(shortest.text, NULL) == real)
            return shortest;
    }
}
