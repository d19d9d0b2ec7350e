/* "Did you mean": the known word nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Begin with `word` alone, and consider each known word. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while none is near enough to be meant */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *known);
