#include "base/map.h"

#include "base/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* An item of the tree is its key, padded, and then its value. */
struct map {
    void *root;
    size_t count;
};

static size_t key_bytes(const char *key) {
    return roundup(strlen(key) + 1, sizeof(double));
}

static int compare_keys(const void *one, const void *other) {
    return strcmp(one, other);
}

struct map *map_create(void) {
    return allocate(1, sizeof(struct map));
}

void map_clear(struct map *map) {
    tdestroy(map->root, free);
    *map = (struct map){0};
}

void map_destroy(struct map *map) {
    map_clear(map);
    free(map);
}

size_t map_count(const struct map *map) {
    return map->count;
}

void *map_find(const struct map *map, const char *key) {
    char **node = (char **)tfind(key, &map->root, compare_keys);
    return node ? *node + key_bytes(key) : NULL;
}

void *map_put(struct map *map, const char *key, size_t value_bytes) {
    char *value = map_find(map, key);
    if (value)
        return value;
    char *item = memcpy(allocate(1, key_bytes(key) + value_bytes), key, strlen(key) + 1);
    required(tsearch(item, &map->root, compare_keys));
    map->count++;
    return item + key_bytes(key);
}

const char *map_put_text(struct map *map, const char *key, const char *text) {
    const char *known = map_find(map, key);
    size_t bytes = strlen(text) + 1;
    return known ? known : memcpy(map_put(map, key, bytes), text, bytes);
}

const char *map_intern(struct map *map, const char *text) {
    return (const char *)map_put(map, text, 0) - key_bytes(text);
}
