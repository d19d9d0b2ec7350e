/* A map from texts to plain structs or texts, which keep their addresses until the map is cleared.
 * All values of one map have one type, which needs no stricter alignment than a pointer or a double. */
#pragma once

#include <stddef.h>

struct map *map_create(void);
void map_clear(struct map *map);
void map_destroy(struct map *map);

size_t map_count(const struct map *map);

/* NULL if the key is absent. */
void *map_find(const struct map *map, const char *key);

/* The key's value, which is zeroed if the key is new. */
void *map_put(struct map *map, const char *key, size_t value_bytes) __attribute__((returns_nonnull));

/* For a map of texts: the key's, which is a copy of `text` if the key is new. */
const char *map_put_text(struct map *map, const char *key, const char *text) __attribute__((returns_nonnull));

/* For a map without values: its own copy of `text`. Equal texts get one address. */
const char *map_intern(struct map *map, const char *text) __attribute__((returns_nonnull));
