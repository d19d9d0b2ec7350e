#include "report/homes.h"

#include "base/memory.h"
#include "report/numbering.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

static char *place_key(const struct entry *entry) {
    return text_format("%s\n%s/%s", entry->job, entry->folder, entry->name);
}

static char *path_key(const struct entry *entry) {
    return text_format("%s\n%s", entry->job, entry->path);
}

/* The same for the logs of all shards, whose names differ in the shard's number only. */
static char *shard_logs_key(const struct ledger *ledger, const struct entry *entry) {
    const char *log = ledger->logs[entry->log].name, *shard = strchr(log, '\0');
    for (const char *next = log; *next; next++)
        if (isdigit((unsigned char)*next) && (next == log || !isdigit((unsigned char)next[-1])) &&
            strtoll(next, NULL, 10) == entry->shard)
            shard = next;
    return text_format("%.*s\n%s\n%s\n%s", (int)(shard - log), log, shard + strspn(shard, "0123456789"),
                       entry->job, entry->path);
}

static void take_checksum(struct entry *skip, const struct entry *source) {
    skip->checksum = source->checksum;
    skip->changed = skip->changed ? skip->changed : source->changed;
}

static bool ids_differ(const struct entry *a, const struct entry *b) {
    return *a->folder_id && *b->folder_id && a->folder_id != b->folder_id;
}

/* Gives each skip the checksum of the block that --resume took for the same file: one in the skip's folder,
 * or else one of the same path as logged. Returns a new array, by entry: whether that block lay in another
 * folder. */
static bool *explain_skips(struct ledger *ledger) {
    bool *moved = allocate(ledger->count, sizeof *moved);
    struct map *places = map_create(), *shard_logs = map_create();
    struct map *own_places = map_create(), *own_paths = map_create(); /* so far, in the entry's log */
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (*entry->checksum && entry->folder) {
            lookup_set(places, place_key(entry), i);
            lookup_set(shard_logs, shard_logs_key(ledger, entry), i);
        }
    }
    for (size_t i = 0; i < ledger->count; i++) {
        struct entry *entry = &ledger->entries[i];
        if (i > 0 && entry->log != entry[-1].log) {
            map_clear(own_places);
            map_clear(own_paths);
        }
        if (*entry->checksum) {
            lookup_set(own_paths, path_key(entry), i);
            if (entry->folder)
                lookup_set(own_places, place_key(entry), i);
        } else if (entry->status == ENTRY_SKIPPED && entry->folder) {
            size_t source = lookup_find(own_places, place_key(entry));
            if (lookup_find(places, place_key(entry)) == NO_INDEX) {
                source = lookup_find(own_paths, path_key(entry));
                source = source != NO_INDEX ? source : lookup_find(shard_logs, shard_logs_key(ledger, entry));
                moved[i] = source != NO_INDEX && ledger->entries[source].folder;
            } else if (source == NO_INDEX) {
                size_t other = lookup_find(shard_logs, shard_logs_key(ledger, entry));
                if (other != NO_INDEX && ledger->entries[other].folder == entry->folder &&
                    ids_differ(entry, &ledger->entries[other]) &&
                    entry_is_later(entry, &ledger->entries[other]))
                    source = other;
            }
            if (source != NO_INDEX && ledger->entries[source].folder) {
                take_checksum(entry, &ledger->entries[source]);
                moved[i] |= ids_differ(entry, &ledger->entries[source]);
            }
        }
    }
    map_destroy(places);
    map_destroy(shard_logs);
    map_destroy(own_places);
    map_destroy(own_paths);
    return moved;
}

static char *file_key(const char *folder, const struct entry *entry) {
    return text_format("%s/%s\n%s", folder, entry->name, entry->checksum);
}

/* An ambiguous entry is of the only possible folder in which any job has found its data. */
static void place_by_checksum(struct ledger *ledger) {
    struct map *files = map_create();
    struct entry *end = ledger->entries + ledger->count;
    for (const struct entry *entry = ledger->entries; entry < end; entry++)
        if (entry->folder && *entry->checksum)
            lookup_set(files, file_key(entry->folder, entry), 0);
    for (struct entry *entry = ledger->entries; entry < end; entry++) {
        const char *found = NULL;
        size_t matches = 0;
        for (size_t i = 0; i < entry->possible_folders.count; i++) {
            const char *folder = entry->possible_folders.names[i];
            if (lookup_find(files, file_key(folder, entry)) != NO_INDEX && matches++ == 0)
                found = folder;
        }
        if (!entry->folder && matches == 1)
            entry->folder = found;
    }
    map_destroy(files);
}

/* `where` is a folder, or its id. */
static char *family_key(const char *where, const struct entry *entry) {
    char *shape = name_shape(entry->name), *key = text_format("%s\n%s\n%s", entry->job, where, shape);
    free(shape);
    return key;
}

/* The entries of one job, folder and folder id whose names differ in digits only. */
struct family {
    size_t first;  /* entry; the others follow through `next` */
    size_t files;  /* names whose checksum is known */
    bool resumed;  /* from the blocks of another folder */
    size_t number; /* as number_families gives it */
};

struct search {
    struct ledger *ledger;
    size_t *next;         /* by entry: the next of its family, or NO_INDEX */
    struct family *homes; /* by number: the sums over a home's families */
    size_t family_count;
    struct map *numbers;       /* of the families, by part_key */
    struct map *first_ids;     /* by family_key of the folder: the earliest entry that has an id */
    struct map *home_of_data;  /* by job, name and checksum: the first home that has them */
    struct map *home_of_id;    /* by family_key of the folder's id */
    struct map *names, *files; /* the sets of home and name, and of these and a checksum */
};

static char *data_key(const struct entry *entry) {
    return text_format("%s\n%s\n%s", entry->job, entry->name, entry->checksum);
}

static char *name_in(size_t home, const struct entry *entry, bool with_checksum) {
    return text_format("%zu\n%s\n%s", home, entry->name, with_checksum ? entry->checksum : "");
}

/* One file in common proves little: ensembles share a cold start, or branch off from one another. */
static bool belongs_to(const struct search *search, const struct family *family, size_t home, bool same_id) {
    struct map *common = map_create(), *same = map_create();
    for (size_t i = family->first; i != NO_INDEX; i = search->next[i]) {
        const struct entry *entry = &search->ledger->entries[i];
        if (*entry->checksum && lookup_find(search->names, name_in(home, entry, false)) != NO_INDEX)
            lookup_set(common, text_copy(entry->name), 0);
        if (*entry->checksum && lookup_find(search->files, name_in(home, entry, true)) != NO_INDEX)
            lookup_set(same, text_copy(entry->name), 0);
    }
    size_t equal = map_count(same), different = map_count(common) - equal;
    map_destroy(common);
    map_destroy(same);
    if (same_id)
        return equal >= different;
    if (family->resumed || search->homes[home].resumed)
        return equal > different && (equal > 1 || equal == MIN(family->files, search->homes[home].files));
    return equal > 1 && different == 0;
}

/* Tries the home with the same folder id, and the one that has most of the family's files. */
static size_t choose_home(const struct search *search, const struct family *family) {
    size_t by_id = NO_INDEX, by_data = NO_INDEX, most = 0;
    struct map *votes = map_create();
    for (size_t i = family->first; i != NO_INDEX; i = search->next[i]) {
        const struct entry *entry = &search->ledger->entries[i];
        if (by_id == NO_INDEX && *entry->folder_id)
            by_id = lookup_find(search->home_of_id, family_key(entry->folder_id, entry));
        size_t home = lookup_find(search->home_of_data, data_key(entry));
        size_t count = home == NO_INDEX ? 0 : lookup_count(votes, text_format("%zu", home));
        if (count > most) {
            most = count;
            by_data = home;
        }
    }
    map_destroy(votes);
    if (by_id != NO_INDEX && belongs_to(search, family, by_id, true))
        return by_id;
    return by_data != NO_INDEX && belongs_to(search, family, by_data, false) ? by_data : family->number;
}

static void settle(struct search *search, const struct family *family) {
    size_t home = choose_home(search, family), known_names = map_count(search->names);
    for (size_t i = family->first; i != NO_INDEX; i = search->next[i]) {
        struct entry *entry = &search->ledger->entries[i];
        entry->home = home;
        if (*entry->folder_id)
            lookup_claim(search->home_of_id, family_key(entry->folder_id, entry), home);
        if (*entry->checksum) {
            lookup_claim(search->home_of_data, data_key(entry), home);
            lookup_set(search->names, name_in(home, entry, false), 0);
            lookup_set(search->files, name_in(home, entry, true), 0);
        }
    }
    search->homes[home].files += map_count(search->names) - known_names;
    search->homes[home].resumed |= family->resumed;
}

static int largest_first(const void *one, const void *other) {
    const struct family *a = one, *b = other;
    if (a->files != b->files)
        return a->files > b->files ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void find_first_ids(struct search *search) {
    const struct entry *entries = search->ledger->entries;
    for (size_t i = 0; i < search->ledger->count; i++) {
        if (!entries[i].folder || !*entries[i].folder_id)
            continue;
        size_t first = lookup_find(search->first_ids, family_key(entries[i].folder, &entries[i]));
        if (first == NO_INDEX || entry_is_later(&entries[first], &entries[i]))
            lookup_set(search->first_ids, family_key(entries[i].folder, &entries[i]), i);
    }
}

/* Tells apart the folders that one path has led to. An entry without an id goes with the first of them. */
static char *part_key(const struct search *search, const char *folder, const struct entry *entry) {
    char *family = family_key(folder, entry);
    size_t first = lookup_find(search->first_ids, text_copy(family));
    bool is_later = first != NO_INDEX && ids_differ(entry, &search->ledger->entries[first]);
    char *key = text_format("%s\n%s", family, is_later ? entry->folder_id : "");
    free(family);
    return key;
}

/* Numbers the families. The folders of one path are one family if one --replicas pattern matches in each. */
static void number_families(struct search *search) {
    const struct ledger *ledger = search->ledger;
    struct map *joined = map_create();
    for (size_t set = 0; set <= ledger->replica_set_count; set++) {
        bool is_rest = set == ledger->replica_set_count;
        for (const struct entry *entry = ledger->entries; entry < ledger->entries + ledger->count; entry++) {
            if (!entry->folder || !(is_rest || entry_matches(entry, ledger->replica_sets[set])) ||
                lookup_find(search->numbers, part_key(search, entry->folder, entry)) != NO_INDEX)
                continue;
            size_t fresh = search->family_count;
            size_t number = is_rest ? fresh : lookup_claim(joined, family_key(entry->folder, entry), fresh);
            lookup_set(search->numbers, part_key(search, entry->folder, entry), number);
            search->family_count += number == fresh;
        }
        map_clear(joined);
    }
    map_destroy(joined);
}

/* Returns a new array, by number. */
static struct family *gather_families(struct search *search, const bool *moved) {
    const struct ledger *ledger = search->ledger;
    struct family *all = allocate(search->family_count, sizeof *all);
    for (size_t number = 0; number < search->family_count; number++)
        all[number] = (struct family){.first = NO_INDEX, .number = number};
    struct map *places = map_create();
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (!entry->folder)
            continue;
        size_t number = lookup_find(search->numbers, part_key(search, entry->folder, entry));
        search->next[i] = all[number].first;
        all[number].first = i;
        all[number].resumed |= moved[i];
        all[number].files += *entry->checksum && lookup_count(places, name_in(number, entry, false)) == 1;
    }
    map_destroy(places);
    return all;
}

/* It does not matter which of its possible folders an entry is of if they are one home. */
static void place_by_home(const struct search *search, struct entry *entry, const size_t *home_of_family) {
    size_t home = NO_INDEX;
    const char *folder = NULL;
    for (size_t index = 0; index < entry->possible_folders.count; index++) {
        folder = entry->possible_folders.names[index];
        size_t number = lookup_find(search->numbers, part_key(search, folder, entry));
        if (number == NO_INDEX || (index > 0 && home_of_family[number] != home))
            return;
        home = home_of_family[number];
    }
    entry->home = home;
    entry->folder = folder;
}

void homes_find(struct ledger *ledger) {
    if (ledger->count == 0)
        return;
    bool *moved = explain_skips(ledger);
    place_by_checksum(ledger);
    struct search search = {.ledger = ledger,
                            .next = allocate(ledger->count, sizeof(size_t)),
                            .homes = allocate(ledger->count, sizeof(struct family)),
                            .numbers = map_create(),
                            .first_ids = map_create(),
                            .home_of_data = map_create(),
                            .home_of_id = map_create(),
                            .names = map_create(),
                            .files = map_create()};
    find_first_ids(&search);
    number_families(&search);
    struct family *all = gather_families(&search, moved);
    size_t count = search.family_count, *home_of_family = allocate(count, sizeof *home_of_family);
    qsort(all, count, sizeof *all, largest_first);
    for (size_t i = 0; i < count; i++) {
        settle(&search, &all[i]);
        home_of_family[all[i].number] = ledger->entries[all[i].first].home;
    }
    for (size_t i = 0; i < ledger->count; i++)
        if (!ledger->entries[i].folder)
            place_by_home(&search, &ledger->entries[i], home_of_family);
    map_destroy(search.numbers);
    map_destroy(search.first_ids);
    map_destroy(search.home_of_data);
    map_destroy(search.home_of_id);
    map_destroy(search.names);
    map_destroy(search.files);
    free(search.next);
    free(search.homes);
    free(home_of_family);
    free(all);
    free(moved);
}
