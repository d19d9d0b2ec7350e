#include "report/configurations.h"

#include "base/memory.h"

#include <string.h>

static int compare_files(const struct entry *a, const struct entry *b) {
    return a->home != b->home ? (a->home > b->home) - (a->home < b->home) : strcmp(a->name, b->name);
}

static int compare_entries(const void *one, const void *other) {
    const struct entry *a = *(const struct entry *const *)one, *b = *(const struct entry *const *)other;
    int order = compare_files(a, b);
    return order ? order : (a > b) - (a < b);
}

static void keep_later(const struct entry **latest, const struct entry *entry) {
    if (!*latest || entry_is_later(entry, *latest))
        *latest = entry;
}

/* Whether the file has changed since it was last read or skipped, and nothing is known of its new data. */
static bool failed_after_change(const struct entry *failure, const struct entry *success) {
    return failure && entry_is_later(failure, success) && failure->changed && success->changed &&
           failure->changed != success->changed && strcmp(failure->folder, success->folder) == 0;
}

static struct configuration weigh(const struct entry *const *entries, size_t count) {
    struct configuration configuration = {.entry = entries[0], .latest = entries[0]};
    const struct entry *failure = NULL, *success = NULL, *data = NULL;
    for (size_t i = 0; i < count; i++) {
        keep_later(&configuration.latest, entries[i]);
        keep_later(entries[i]->status == ENTRY_FAILED ? &failure : &success, entries[i]);
        if (entries[i]->status == ENTRY_MEASURED || *entries[i]->checksum)
            keep_later(&data, entries[i]);
    }
    for (size_t i = 0; data && i < count; i++) {
        if (entries[i]->status != ENTRY_MEASURED)
            continue;
        configuration.measurings += entries[i]->blocks;
        if (strcmp(entries[i]->checksum, data->checksum) == 0)
            keep_later(&configuration.result, entries[i]);
        else
            configuration.replaced = true;
    }
    if (!configuration.result || (success && failed_after_change(failure, success)))
        configuration.result = failure;
    if (strcmp(configuration.entry->folder, configuration.latest->folder) != 0)
        configuration.entry = configuration.latest;
    return configuration;
}

struct configuration *configurations_create(const struct ledger *ledger, size_t *count) {
    const struct entry **entries = allocate(ledger->count, sizeof(struct entry *));
    size_t placed = 0;
    for (size_t i = 0; i < ledger->count; i++)
        if (ledger->entries[i].home != NO_INDEX)
            entries[placed++] = &ledger->entries[i];
    qsort((void *)entries, placed, sizeof(struct entry *), compare_entries);
    struct configuration *configurations = allocate(placed, sizeof *configurations);
    *count = 0;
    for (size_t first = 0, end = 0; first < placed; first = end) {
        while (end < placed && compare_files(entries[first], entries[end]) == 0)
            end++;
        configurations[(*count)++] = weigh(entries + first, end - first);
    }
    free((void *)entries);
    return configurations;
}
