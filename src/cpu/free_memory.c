#include "cpu/free_memory.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `key` on the first line that begins with it; `absent` if there is none. */
static size_t number_in(const char *folder, const char *name, const char *key, size_t absent) {
    char *path = text_format("%s/%s", folder, name), line[256];
    FILE *file = fopen(path, "r");
    free(path);
    size_t value = absent;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) {
            char *end;
            size_t number = strtoull(line + strlen(key), &end, 10);
            value = end == line + strlen(key) ? absent : number;
            break;
        }
    if (file)
        fclose(file);
    return value;
}

/* How a version of cgroups shows memory. The page cache does not count as used: it yields. */
static const struct controller {
    const char *tag, *mount, *limit, *used;
} controllers[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
};

/* A limit may be set on the group or on any of its ancestors. */
static size_t room_in_group(const struct controller *controller, const char *group) {
    char *folder = text_format("%s%s/", controller->mount, group);
    size_t room = SIZE_MAX;
    while (strlen(folder) > strlen(controller->mount)) {
        *strrchr(folder, '/') = '\0';
        size_t limit = number_in(folder, controller->limit, "", SIZE_MAX);
        size_t used = number_in(folder, "memory.stat", controller->used, 0);
        size_t left = limit > used ? limit - used : 0;
        room = left < room ? left : room;
    }
    free(folder);
    return room;
}

size_t free_host_bytes(void) {
    size_t room = number_in("/proc", "meminfo", "MemAvailable:", SIZE_MAX / 1024) * 1024;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    char line[4096];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; i < COUNT_OF(controllers); i++) {
            const char *tag = strstr(line, controllers[i].tag);
            size_t left = tag ? room_in_group(&controllers[i], tag + strlen(controllers[i].tag)) : room;
            room = left < room ? left : room;
        }
    }
    if (groups)
        fclose(groups);
    return room;
}
