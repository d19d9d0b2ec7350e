/* Maps from a text to an index or a count. Every function takes its `key`, and frees it. */
#pragma once

#include "base/map.h"

#include <stdint.h>
#include <stdlib.h>

#define NO_INDEX SIZE_MAX

/* NO_INDEX if the key is new. */
static inline size_t lookup_find(const struct map *map, char *key) {
    const size_t *index = map_find(map, key);
    free(key);
    return index ? *index : NO_INDEX;
}

static inline void lookup_set(struct map *map, char *key, size_t index) {
    *(size_t *)map_put(map, key, sizeof index) = index;
    free(key);
}

/* The key's index, which is `fresh` from now on if the key is new. */
static inline size_t lookup_claim(struct map *map, char *key, size_t fresh) {
    if (map_find(map, key))
        return lookup_find(map, key);
    lookup_set(map, key, fresh);
    return fresh;
}

/* Numbers the keys from 0, as they come. */
static inline size_t lookup_number(struct map *map, char *key) {
    return lookup_claim(map, key, map_count(map));
}

/* Adds one to the key's count, and returns that. */
static inline size_t lookup_count(struct map *map, char *key) {
    size_t *count = map_put(map, key, sizeof *count);
    free(key);
    return ++*count;
}
