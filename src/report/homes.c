#include "report/homes.h"

#include "base/memory.h"
#include "report/numbering.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

static char *place_key(const struct entry *entry) {
    return text_format("%s\n%s/%s", entry->job, entry->folder, entry->name);
}

/* Takes `key`. */
static char *in_log(const struct entry *entry, char *key) {
    char *longer = text_format("%zu\n%s", entry->log, key);
    free(key);
    return longer;
}

static char *path_key(const struct entry *entry) {
    return text_format("%s\n%s", entry->job, entry->path);
}

/* The same for the logs of all shards, whose names differ in the shard's number only. */
static char *shard_logs_key(const struct ledger *ledger, const struct entry *entry) {
    const char *log = json_string_value(json_array_get(ledger->logs, entry->log)), *shard = strchr(log, '\0');
    for (const char *next = log; *next; next++)
        if (isdigit((unsigned char)*next) && (next == log || !isdigit((unsigned char)next[-1])) &&
            strtoll(next, NULL, 10) == entry->shard)
            shard = next;
    return text_format("%.*s\n%s\n%s\n%s", (int)(shard - log), log, shard + strspn(shard, "0123456789"),
                       entry->job, entry->path);
}

static void take_checksum(struct entry *skip, const struct entry *source) {
    free(skip->checksum);
    skip->checksum = text_copy(source->checksum);
    skip->changed = skip->changed ? skip->changed : source->changed;
}

/* A skip says that the file is the one of an earlier block. As --resume does, looks for that in the skip's
 * folder, and else by the path as logged. Returns a new array: whether an entry's lay in another folder. */
static bool *explain_skips(struct ledger *ledger) {
    bool *moved = allocate(ledger->count, sizeof *moved);
    json_t *places = json_object(), *shard_logs = json_object();
    json_t *own_places = json_object(), *own_paths = json_object();
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (*entry->checksum && entry->folder) {
            lookup_set(places, place_key(entry), i);
            lookup_set(shard_logs, shard_logs_key(ledger, entry), i);
        }
    }
    for (size_t i = 0; i < ledger->count; i++) {
        struct entry *entry = &ledger->entries[i];
        if (*entry->checksum) {
            lookup_set(own_paths, in_log(entry, path_key(entry)), i);
            if (entry->folder)
                lookup_set(own_places, in_log(entry, place_key(entry)), i);
        } else if (entry->status == ENTRY_SKIPPED && entry->folder) {
            size_t source = lookup_find(own_places, in_log(entry, place_key(entry)));
            if (lookup_find(places, place_key(entry)) == NO_INDEX) {
                source = lookup_find(own_paths, in_log(entry, path_key(entry)));
                source = source != NO_INDEX ? source : lookup_find(shard_logs, shard_logs_key(ledger, entry));
                moved[i] = source != NO_INDEX && ledger->entries[source].folder;
            }
            if (source != NO_INDEX && ledger->entries[source].folder)
                take_checksum(entry, &ledger->entries[source]);
        }
    }
    json_decref(places);
    json_decref(shard_logs);
    json_decref(own_places);
    json_decref(own_paths);
    return moved;
}

static char *file_key(const char *folder, const struct entry *entry) {
    return text_format("%s/%s\n%s", folder, entry->name, entry->checksum);
}

/* An ambiguous entry is of the only possible folder in which any job has found its data. */
static void place_by_checksum(struct ledger *ledger) {
    json_t *files = json_object(), *folder;
    struct entry *end = ledger->entries + ledger->count;
    for (const struct entry *entry = ledger->entries; entry < end; entry++)
        if (entry->folder && *entry->checksum)
            lookup_set(files, file_key(entry->folder, entry), 0);
    for (struct entry *entry = ledger->entries; entry < end; entry++) {
        const char *found = NULL;
        size_t index, matches = 0;
        json_array_foreach(entry->possible_folders, index, folder) {
            if (lookup_find(files, file_key(json_string_value(folder), entry)) != NO_INDEX && matches++ == 0)
                found = json_string_value(folder);
        }
        if (!entry->folder && matches == 1)
            entry->folder = text_copy(found);
    }
    json_decref(files);
}

/* `where` is a folder, or its id. */
static char *series_key(const char *where, const struct entry *entry) {
    char *shape = name_shape(entry->name), *key = text_format("%s\n%s\n%s", entry->job, where, shape);
    free(shape);
    return key;
}

/* The entries of one job and folder whose names differ in digits only. */
struct series {
    size_t first;  /* entry; the others follow through `next` */
    size_t files;  /* names whose checksum is known */
    bool resumed;  /* from the blocks of another folder */
    size_t number; /* in the order of reading */
};

struct search {
    struct ledger *ledger;
    size_t *next;          /* by entry: the next of its series, or NO_INDEX */
    struct series *homes;  /* by number: the sums over a home's series */
    json_t *home_of_data;  /* by job, name and checksum: the first home that has them */
    json_t *home_of_id;    /* by series_key of the folder's id */
    json_t *names, *files; /* the sets of home and name, and of these and a checksum */
};

static char *data_key(const struct entry *entry) {
    return text_format("%s\n%s\n%s", entry->job, entry->name, entry->checksum);
}

static char *name_in(size_t home, const struct entry *entry, bool with_checksum) {
    return text_format("%zu\n%s\n%s", home, entry->name, with_checksum ? entry->checksum : "");
}

/* One file in common proves little: ensembles share a cold start, or branch off from one another. */
static bool belongs_to(const struct search *search, const struct series *series, size_t home, bool same_id) {
    json_t *common = json_object(), *same = json_object();
    for (size_t i = series->first; i != NO_INDEX; i = search->next[i]) {
        const struct entry *entry = &search->ledger->entries[i];
        if (*entry->checksum && lookup_find(search->names, name_in(home, entry, false)) != NO_INDEX)
            lookup_set(common, text_copy(entry->name), 0);
        if (*entry->checksum && lookup_find(search->files, name_in(home, entry, true)) != NO_INDEX)
            lookup_set(same, text_copy(entry->name), 0);
    }
    size_t equal = json_object_size(same), different = json_object_size(common) - equal;
    json_decref(common);
    json_decref(same);
    if (same_id)
        return equal >= different;
    if (series->resumed || search->homes[home].resumed)
        return equal > different && (equal > 1 || equal == MIN(series->files, search->homes[home].files));
    return equal > 1 && different == 0;
}

/* Tries the home with the same folder id, and the one that has most of the series' files. */
static size_t choose_home(const struct search *search, const struct series *series) {
    size_t by_id = NO_INDEX, by_data = NO_INDEX, most = 0;
    json_t *votes = json_object();
    for (size_t i = series->first; i != NO_INDEX; i = search->next[i]) {
        const struct entry *entry = &search->ledger->entries[i];
        if (by_id == NO_INDEX && *entry->folder_id)
            by_id = lookup_find(search->home_of_id, series_key(entry->folder_id, entry));
        size_t home = lookup_find(search->home_of_data, data_key(entry));
        size_t count = home == NO_INDEX ? 0 : lookup_count(votes, text_format("%zu", home));
        if (count > most) {
            most = count;
            by_data = home;
        }
    }
    json_decref(votes);
    if (by_id != NO_INDEX && belongs_to(search, series, by_id, true))
        return by_id;
    return by_data != NO_INDEX && belongs_to(search, series, by_data, false) ? by_data : series->number;
}

static void settle(struct search *search, const struct series *series) {
    size_t home = choose_home(search, series), known_names = json_object_size(search->names);
    for (size_t i = series->first; i != NO_INDEX; i = search->next[i]) {
        struct entry *entry = &search->ledger->entries[i];
        entry->home = home;
        if (*entry->folder_id)
            lookup_claim(search->home_of_id, series_key(entry->folder_id, entry), home);
        if (*entry->checksum) {
            lookup_claim(search->home_of_data, data_key(entry), home);
            lookup_set(search->names, name_in(home, entry, false), 0);
            lookup_set(search->files, name_in(home, entry, true), 0);
        }
    }
    search->homes[home].files += json_object_size(search->names) - known_names;
    search->homes[home].resumed |= series->resumed;
}

static int largest_first(const void *one, const void *other) {
    const struct series *a = one, *b = other;
    if (a->files != b->files)
        return a->files > b->files ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Returns a new array, in the order of the numbers that `numbers` has by series_key afterwards. */
static struct series *gather_series(struct search *search, const bool *moved, json_t *numbers) {
    const struct ledger *ledger = search->ledger;
    struct series *all = allocate(ledger->count, sizeof *all);
    json_t *places = json_object();
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (!entry->folder)
            continue;
        size_t count = json_object_size(numbers),
               number = lookup_number(numbers, series_key(entry->folder, entry));
        search->next[i] = number == count ? NO_INDEX : all[number].first;
        all[number].first = i;
        all[number].number = number;
        all[number].resumed |= moved[i];
        all[number].files += *entry->checksum && lookup_count(places, place_key(entry)) == 1;
    }
    json_decref(places);
    return all;
}

/* It does not matter which of its possible folders an entry is of if they are one home. */
static void place_by_home(struct entry *entry, const json_t *numbers, const size_t *home_of_series) {
    size_t home = NO_INDEX, index;
    json_t *folder = NULL;
    json_array_foreach(entry->possible_folders, index, folder) {
        size_t number = lookup_find(numbers, series_key(json_string_value(folder), entry));
        if (number == NO_INDEX || (index > 0 && home_of_series[number] != home))
            return;
        home = home_of_series[number];
    }
    entry->home = home;
    if (home != NO_INDEX)
        entry->folder = text_copy(json_string_value(folder));
}

void homes_find(struct ledger *ledger) {
    if (ledger->count == 0)
        return;
    bool *moved = explain_skips(ledger);
    place_by_checksum(ledger);
    struct search search = {.ledger = ledger,
                            .next = allocate(ledger->count, sizeof(size_t)),
                            .homes = allocate(ledger->count, sizeof(struct series)),
                            .home_of_data = json_object(),
                            .home_of_id = json_object(),
                            .names = json_object(),
                            .files = json_object()};
    json_t *numbers = json_object();
    struct series *all = gather_series(&search, moved, numbers);
    size_t count = json_object_size(numbers), *home_of_series = allocate(count, sizeof *home_of_series);
    qsort(all, count, sizeof *all, largest_first);
    for (size_t i = 0; i < count; i++) {
        settle(&search, &all[i]);
        home_of_series[all[i].number] = ledger->entries[all[i].first].home;
    }
    for (size_t i = 0; i < ledger->count; i++)
        if (!ledger->entries[i].folder)
            place_by_home(&ledger->entries[i], numbers, home_of_series);
    json_decref(numbers);
    json_decref(search.home_of_data);
    json_decref(search.home_of_id);
    json_decref(search.names);
    json_decref(search.files);
    free(search.next);
    free(search.homes);
    free(home_of_series);
    free(all);
    free(moved);
}
