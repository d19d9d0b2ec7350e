#include "report/unfinished.h"

#include "base/memory.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_SHARDS = 1 << 20 };

/* A run, and at the root of its tree, the list of all runs in the tree. */
struct list {
    size_t parent;
    bool repeats_chain; /* of the run: it logged two configurations of one chain */
    json_int_t turns;   /* of the run: its blocks */

    size_t start_count;
    const struct run_start **starts;
    json_int_t reached; /* the places in the list that its runs got to */
    size_t *mentions;   /* the configurations of its blocks: sorted, each once */
    size_t count;
    size_t blocks, ambiguous;
    json_int_t length; /* the largest `configurations` */
};

struct audit {
    const struct ledger *ledger;
    const struct chains *chains;
    size_t count;
    struct list *lists; /* by run */
};

static size_t root_of(const struct audit *audit, size_t run) {
    while (audit->lists[run].parent != run)
        run = audit->lists[run].parent = audit->lists[audit->lists[run].parent].parent;
    return run;
}

static void unite(struct audit *audit, size_t one, size_t other) {
    one = root_of(audit, one);
    other = root_of(audit, other);
    audit->lists[MAX(one, other)].parent = MIN(one, other);
}

static const struct run_start no_start = {"", "", "", "", 0, 0, 0, 0};

static const struct run_start *first_start(const struct audit *audit, size_t run) {
    return run != NO_INDEX && audit->ledger->runs[run].start_count ? audit->ledger->runs[run].starts
                                                                   : &no_start;
}

static bool has_fingerprint(const struct run_start *start) {
    return *start->list_fingerprint != '\0';
}

static void unite_runs(struct audit *audit) {
    struct map *firsts = map_create(), *seen = map_create();
    for (size_t run = 0; run < audit->count; run++) {
        const struct run_start *start = first_start(audit, run);
        audit->lists[run].parent = run;
        if (has_fingerprint(start))
            unite(audit, run,
                  lookup_claim(firsts, text_format("%s\n%s", start->job, start->list_fingerprint), run));
    }
    const struct ledger *ledger = audit->ledger;
    for (size_t i = 0; i < ledger->mingled_count; i++)
        unite(audit, ledger->mingled[i].one, ledger->mingled[i].other);
    for (size_t i = 0; i < ledger->block_count; i++) {
        size_t run = ledger->blocks[i].run,
               configuration = ledger->entries[ledger->blocks[i].entry].configuration;
        const struct run_start *start = first_start(audit, run);
        if (start == &no_start || has_fingerprint(start) || configuration == NO_INDEX)
            continue;
        size_t chain = audit->chains->configurations[configuration].chain;
        unite(audit, run, lookup_claim(firsts, text_format("%zu %lld", chain, start->configurations), run));
        audit->lists[run].repeats_chain |= lookup_count(seen, text_format("%zu %zu", run, chain)) > 1;
    }
    map_destroy(firsts);
    map_destroy(seen);
}

static int compare_sizes(const void *one, const void *other) {
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    return (a > b) - (a < b);
}

static void mention(struct list *list, size_t configuration) {
    list->mentions = grown(list->mentions, list->count, sizeof *list->mentions);
    list->mentions[list->count++] = configuration;
}

static void drop_repeats(struct list *list) {
    if (list->count == 0)
        return;
    qsort(list->mentions, list->count, sizeof *list->mentions, compare_sizes);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (list->mentions[i] != list->mentions[kept - 1])
            list->mentions[kept++] = list->mentions[i];
    list->count = kept;
}

static void clear_lists(struct audit *audit) {
    for (struct list *list = audit->lists; list < audit->lists + audit->count; list++) {
        free((void *)list->starts);
        free(list->mentions);
        *list = (struct list){.parent = list->parent, .repeats_chain = list->repeats_chain};
    }
}

static void fill_lists(struct audit *audit) {
    clear_lists(audit);
    for (size_t run = 0; run < audit->count; run++) {
        struct list *list = &audit->lists[root_of(audit, run)];
        const struct logged_run *own = &audit->ledger->runs[run];
        for (size_t i = 0; i < own->start_count; i++) {
            list->starts = (const struct run_start **)grown((void *)list->starts, list->start_count,
                                                            sizeof(struct run_start *));
            list->starts[list->start_count++] = &own->starts[i];
            list->length = MAX(list->length, own->starts[i].configurations);
        }
    }
    for (size_t i = 0; i < audit->ledger->block_count; i++) {
        const struct logged_block *block = &audit->ledger->blocks[i];
        const struct entry *entry = &audit->ledger->entries[block->entry];
        if (block->run == NO_INDEX)
            continue;
        struct list *list = &audit->lists[root_of(audit, block->run)];
        list->blocks++;
        audit->lists[block->run].turns++;
        if (entry->configuration == NO_INDEX)
            list->ambiguous++;
        else
            mention(list, entry->configuration);
    }
    for (size_t run = 0; run < audit->count; run++)
        drop_repeats(&audit->lists[run]);
}

/* A list may name one file twice, and so have more places than configurations. A run takes its shard's places
 * in order, with a block for each. */
static void count_places_reached(struct audit *audit) {
    struct map *furthest = map_create(), *sums = map_create(); /* json_int_t: by shard, and by sharding */
    for (size_t run = 0; run < audit->count; run++) {
        size_t root = root_of(audit, run);
        struct list *list = &audit->lists[root];
        const struct run_start *start = first_start(audit, run);
        if (audit->ledger->runs[run].start_count != 1 || start->configurations != list->length)
            continue;
        char *sharding = text_format("%zu %lld", root, start->shards),
             *shard = text_format("%s %lld", sharding, start->shard);
        json_int_t *most = map_put(furthest, shard, sizeof *most),
                   *sum = map_put(sums, sharding, sizeof *sum);
        json_int_t further = MAX(MIN(audit->lists[run].turns, start->share) - *most, 0);
        *most += further;
        *sum += further;
        list->reached = MAX(list->reached, *sum);
        free(shard);
        free(sharding);
    }
    map_destroy(furthest);
    map_destroy(sums);
}

static json_int_t own_count(const struct list *list) {
    return (json_int_t)list->count + (json_int_t)list->ambiguous;
}

static char *command_key(const struct run_start *start) {
    return text_format("%s\n%s\n%lld", start->job, start->directory, start->configurations);
}

/* A run without a fingerprint that logged little or nothing may share no chain with the other shards of its
 * list. It goes with a list of its length and directory: one that is short, or without blocks, any. */
static void unite_small_runs(struct audit *audit) {
    struct map *short_lists = map_create(), *any_lists = map_create();
    bool *is_short = allocate(audit->count, sizeof *is_short);
    for (size_t run = 0; run < audit->count; run++) {
        const struct list *list = &audit->lists[root_of(audit, run)];
        const struct run_start *start = first_start(audit, run);
        is_short[run] = own_count(list) < list->length && !has_fingerprint(start);
        if (list->blocks > 0)
            lookup_claim(is_short[run] ? short_lists : any_lists, command_key(start), run);
    }
    for (size_t run = 0; run < audit->count; run++) {
        if (!is_short[run] || audit->lists[run].repeats_chain)
            continue;
        const struct run_start *start = first_start(audit, run);
        size_t other = lookup_find(short_lists, command_key(start));
        unite(audit, run, other != NO_INDEX ? other : lookup_claim(any_lists, command_key(start), run));
    }
    free(is_short);
    map_destroy(short_lists);
    map_destroy(any_lists);
}

/* The runs of a list that have one `configurations`. */
struct sharding {
    json_int_t length, shards; /* of the latest */
    json_int_t copies;         /* how many lists of this length there were at most */
    json_int_t first_shard, started_share;
    struct map *starts; /* counts, by shard */
};

static int longest_first(const void *one, const void *other) {
    const struct sharding *a = one, *b = other;
    return (a->length < b->length) - (a->length > b->length);
}

static struct sharding *shardings_create(const struct list *list, size_t *count) {
    struct sharding *all = allocate(list->start_count, sizeof *all);
    struct map *numbers = map_create();
    for (size_t i = list->start_count; i-- > 0;) {
        const struct run_start *start = list->starts[i];
        json_int_t length = start->configurations, shards = start->shards, shard = start->shard;
        struct sharding *sharding = &all[lookup_number(numbers, text_format("%lld", length))];
        if (!sharding->starts)
            *sharding = (struct sharding){length, shards, 0, shard, 0, map_create()};
        json_int_t times =
            (json_int_t)lookup_count(sharding->starts, text_format("%lld/%lld", shard, shards));
        sharding->copies = MAX(sharding->copies, times);
        if (shards == sharding->shards && times == 1) {
            sharding->first_shard = MIN(sharding->first_shard, shard);
            sharding->started_share += start->share;
        }
    }
    *count = map_count(numbers);
    map_destroy(numbers);
    qsort(all, *count, sizeof *all, longest_first);
    return all;
}

/* Appends the shards that were not started for each of `copies` lists. */
static void find_silent_shards(const struct sharding *sharding, json_int_t copies, json_t *silent) {
    for (json_int_t shard = 0; shard < MIN(MIN(sharding->shards, sharding->length), MOST_SHARDS); shard++) {
        size_t times = lookup_find(sharding->starts, text_format("%lld/%lld", shard, sharding->shards));
        if (times == NO_INDEX || (json_int_t)times < copies)
            json_array_append_new(silent, json_integer(shard));
    }
}

/* Other runs may have done what this list's left out. Theirs count if they lie among its own in a chain
 * (`within`), or adjoin them where the list must have gone on (`around`). */
static json_int_t count_within(const struct audit *audit, const struct list *list,
                               const struct sharding *sharding, json_int_t *around) {
    const struct configuration *all = audit->chains->configurations;
    json_int_t within = (json_int_t)list->ambiguous, before = 0, after = 0;
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        const struct configuration *low = &all[list->mentions[first]];
        while (end < list->count && all[list->mentions[end]].chain == low->chain)
            end++;
        const struct configuration *high = &all[list->mentions[end - 1]];
        within += high - low + 1;
        before += low - audit->chains->chains[low->chain].members;
        after += (json_int_t)high->gapless_after;
    }
    json_int_t owed = MAX(sharding->started_share - own_count(list), 0), shards = MAX(sharding->shards, 1);
    *around = MIN(before, sharding->first_shard) + MIN(after, shards - 1 + owed * shards);
    return within;
}

/* NULL if the list is finished. More configurations than one list holds show that the runs, which then have
 * no fingerprint, are of several; but a list may also have changed between a run and its repetition. */
static json_t *judge(const struct audit *audit, const struct list *list) {
    size_t count;
    struct sharding *all = shardings_create(list, &count);
    json_int_t own = own_count(list), listed = 0, lists = 0, shards = all[0].shards, around;
    json_int_t within = count_within(audit, list, &all[0], &around);
    within = MAX(within, list->reached);
    json_t *silent = json_array(), *verdict = NULL;
    for (size_t i = 0; i < count && all[i].length > 0 && (i == 0 || listed < own); i++) {
        json_int_t wanted = (own - listed + all[i].length - 1) / all[i].length;
        json_int_t copies = MAX(1, MIN(all[i].copies, wanted));
        listed += copies * all[i].length;
        lists += copies;
        if (json_array_size(silent) == 0) {
            find_silent_shards(&all[i], copies, silent);
            shards = all[i].shards;
        }
    }
    bool is_certain = lists == 1 || json_array_size(silent) > 0 || (json_int_t)list->blocks == own;
    if (is_certain && within + around < listed) {
        const struct run_start *start = list->starts[list->start_count - 1];
        const char *config = list->count ? audit->chains->configurations[list->mentions[0]].entry->path
                             : *start->first_config ? start->first_config
                                                    : NULL;
        verdict = json_pack("{ss ss ss? sI sI sI sO}", "fingerprint", start->job, "directory",
                            start->directory, "config", config, "listed", listed, "logged", within, "shards",
                            shards, "missing_shards", silent);
    }
    json_decref(silent);
    for (size_t i = 0; i < count; i++)
        map_destroy(all[i].starts);
    free(all);
    return verdict;
}

static char *file_key(const char *job, const char *folder, const char *name) {
    return text_format("%s\n%s/%s", job, folder, name);
}

/* Whether finished lists, none shorter, have all that this one is known to hold: it has grown since.
 * `longest` has the length of the longest finished list by configuration, and `files` these by file_key. */
static bool is_superseded(const struct list *list, const json_int_t *longest, const struct map *files) {
    for (size_t i = 0; i < list->count; i++)
        if (longest[list->mentions[i]] < list->length)
            return false;
    if (list->count > 0)
        return own_count(list) <= list->length;
    const struct run_start *start = list->starts[0];
    const char *path = start->first_config;
    char *folder = resolve_folder(start->directory, path);
    size_t first = lookup_find(files, file_key(start->job, folder, basename(path)));
    free(folder);
    return first != NO_INDEX && longest[first] >= list->length;
}

json_t *unfinished_lists(const struct ledger *ledger, const struct chains *chains) {
    size_t count = ledger->run_count;
    struct audit audit = {ledger, chains, count, allocate(count, sizeof(struct list))};
    unite_runs(&audit);
    fill_lists(&audit);
    unite_small_runs(&audit);
    fill_lists(&audit);
    count_places_reached(&audit);

    json_t **verdicts = allocate(count, sizeof(json_t *)), *unfinished = json_array();
    struct map *files = map_create();
    json_int_t *longest = allocate(chains->configuration_count, sizeof *longest);
    for (size_t run = 0; run < count; run++) {
        const struct list *list = &audit.lists[run];
        verdicts[run] = list->length > 0 ? judge(&audit, list) : NULL;
        for (size_t i = 0; !verdicts[run] && i < list->count; i++)
            longest[list->mentions[i]] = MAX(longest[list->mentions[i]], list->length);
    }
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (entry->configuration != NO_INDEX)
            lookup_set(files, file_key(entry->job, entry->folder, entry->name), entry->configuration);
    }
    for (size_t run = 0; run < count; run++) {
        if (verdicts[run] && !is_superseded(&audit.lists[run], longest, files))
            json_array_append(unfinished, verdicts[run]);
        json_decref(verdicts[run]);
    }
    map_destroy(files);
    free(longest);
    free((void *)verdicts);
    clear_lists(&audit);
    free(audit.lists);
    return unfinished;
}
