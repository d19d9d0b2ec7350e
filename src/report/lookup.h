/* Tables from a text to an index, kept in JSON objects. Every function takes its `key`, and frees it. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>

#define NO_INDEX SIZE_MAX

/* NO_INDEX if the key is new. */
static inline size_t lookup_find(const json_t *table, char *key) {
    const json_t *index = json_object_get(table, key);
    free(key);
    return index ? (size_t)json_integer_value(index) : NO_INDEX;
}

static inline void lookup_set(json_t *table, char *key, size_t index) {
    json_object_set_new_nocheck(table, key, json_integer((json_int_t)index));
    free(key);
}

/* The key's index, which is `fresh` from now on if the key is new. */
static inline size_t lookup_claim(json_t *table, char *key, size_t fresh) {
    if (json_object_get(table, key))
        return lookup_find(table, key);
    lookup_set(table, key, fresh);
    return fresh;
}

/* Numbers the keys from 0, as they come. */
static inline size_t lookup_number(json_t *table, char *key) {
    return lookup_claim(table, key, json_object_size(table));
}

/* Adds one to the key's count, and returns that. */
static inline size_t lookup_count(json_t *table, char *key) {
    size_t count = (size_t)json_integer_value(json_object_get(table, key)) + 1;
    lookup_set(table, key, count);
    return count;
}
