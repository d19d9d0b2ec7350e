#include "report/chains.h"

#include "base/memory.h"
#include "report/gaps.h"

#include <string.h>
#include <sys/param.h>

static void number_home(struct configuration *configurations, size_t count) {
    const char **names = allocate(count, sizeof(char *));
    struct digits *digits = allocate(count, sizeof *digits);
    for (size_t i = 0; i < count; i++)
        names[i] = configurations[i].entry->name;
    numbering_find(names, count, digits);
    for (size_t i = 0; i < count; i++) {
        configurations[i].digits = digits[i];
        configurations[i].number = digits[i].length ? strtol(names[i] + digits[i].offset, NULL, 10) : -1;
    }
    free(digits);
    free((void *)names);
}

static char *pattern_of(const struct configuration *configuration) {
    const char *name = configuration->entry->name;
    struct digits digits = configuration->digits;
    return text_format("%.*s%s%s", (int)digits.offset, name, digits.length ? "*" : "",
                       name + digits.offset + digits.length);
}

static int compare_members(const void *one, const void *other) {
    const struct configuration *a = one, *b = other;
    if (a->chain != b->chain)
        return a->chain < b->chain ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strcmp(a->entry->name, b->entry->name);
}

/* Returns the number of chains. */
static size_t sort_into_chains(struct configuration *configurations, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && configurations[end].entry->home == configurations[first].entry->home)
            end++;
        number_home(configurations + first, end - first);
    }
    struct map *numbers = map_create();
    for (size_t i = 0; i < count; i++) {
        char *pattern = pattern_of(&configurations[i]);
        configurations[i].chain =
            lookup_number(numbers, text_format("%zu %s", configurations[i].entry->home, pattern));
        free(pattern);
    }
    qsort(configurations, count, sizeof *configurations, compare_members);
    size_t chains = map_count(numbers);
    map_destroy(numbers);
    return chains;
}

static char *file_key(const struct entry *entry) {
    return text_format("%zu %s", entry->home, entry->name);
}

static void take_entries(struct chains *chains, struct ledger *ledger) {
    struct map *places = map_create();
    for (size_t i = 0; i < chains->configuration_count; i++)
        lookup_set(places, file_key(chains->configurations[i].entry), i);
    for (size_t i = 0; i < ledger->count; i++) {
        struct entry *entry = &ledger->entries[i];
        entry->configuration = lookup_find(places, file_key(entry));
        if (entry->configuration == NO_INDEX)
            continue;
        struct chain *chain = &chains->chains[chains->configurations[entry->configuration].chain];
        folders_add(&chain->folders, entry->folder);
        for (size_t set = 0; set < ledger->replica_set_count && set < chain->replica_set; set++)
            if (entry_matches(entry, ledger->replica_sets[set]))
                chain->replica_set = set;
    }
    map_destroy(places);
}

static int compare_chains(const void *one, const void *other) {
    const struct chain *a = one, *b = other;
    int order = strverscmp(a->place->folder, b->place->folder);
    order = order ? order : strcmp(a->place->job, b->place->job);
    order = order ? order : strverscmp(a->pattern, b->pattern);
    return order ? order : (a->members > b->members) - (a->members < b->members);
}

static void add_member(struct chain *chain, struct configuration *member) {
    if (chain->count == 0)
        *chain = (struct chain){.members = member, .pattern = pattern_of(member), .replica_set = NO_INDEX};
    chain->count++;
}

/* The folder of the latest entry, as the first member that lay there spells it. */
static const struct entry *last_place(const struct chain *chain) {
    const struct configuration *latest = chain->members, *first = chain->members;
    for (size_t i = 1; i < chain->count; i++)
        if (entry_is_later(chain->members[i].latest, latest->latest))
            latest = &chain->members[i];
    while (strcmp(first->entry->folder, latest->entry->folder) != 0)
        first++;
    return first->entry;
}

static void find_shared_paths(struct chains *chains) {
    struct map *firsts = map_create();
    for (size_t i = 0; i < chains->count; i++) {
        struct chain *chain = &chains->chains[i];
        for (size_t k = 0; k < chain->folders.count; k++) {
            char *key = text_format("%s\n%s/%s", chain->place->job, chain->folders.names[k], chain->pattern);
            size_t first = lookup_claim(firsts, key, i);
            if (first != i)
                chain->shares_path = chains->chains[first].shares_path = true;
        }
    }
    map_destroy(firsts);
}

struct chains chains_create(struct ledger *ledger) {
    struct chains chains = {0};
    chains.configurations = configurations_create(ledger, &chains.configuration_count);
    chains.count = sort_into_chains(chains.configurations, chains.configuration_count);
    chains.chains = allocate(chains.count, sizeof *chains.chains);
    for (size_t i = 0; i < chains.configuration_count; i++)
        add_member(&chains.chains[chains.configurations[i].chain], &chains.configurations[i]);
    take_entries(&chains, ledger);
    for (size_t i = 0; i < chains.count; i++) {
        struct chain *chain = &chains.chains[i];
        chain->place = last_place(chain);
        chain->left_out = MIN(ledger->skip, chain->count);
        chain->spacing = gaps_survey(chain->members, chain->count);
    }
    find_shared_paths(&chains);
    qsort(chains.chains, chains.count, sizeof *chains.chains, compare_chains);
    for (size_t i = 0; i < chains.count; i++)
        for (size_t k = 0; k < chains.chains[i].count; k++)
            chains.chains[i].members[k].chain = i;
    return chains;
}

void chains_destroy(struct chains *chains) {
    for (size_t i = 0; i < chains->count; i++) {
        free(chains->chains[i].pattern);
        free((void *)chains->chains[i].folders.names);
    }
    free(chains->chains);
    free(chains->configurations);
}

char *chain_name(const struct chain *chain) {
    const struct entry *place = chain->place;
    return text_format("%.*s%s", (int)(place->name - place->path), place->path, chain->pattern);
}
