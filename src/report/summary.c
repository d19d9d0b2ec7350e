#include "report/summary.h"

#include "base/memory.h"
#include "log/json_text.h"
#include "report/chains.h"
#include "report/ensemble.h"
#include "report/gaps.h"
#include "report/homes.h"
#include "report/unfinished.h"

#include <string.h>
#include <sys/param.h>

/* The chains that belong together, or their members on one lattice if they have several. */
struct ensemble {
    json_t *json;
    const struct configuration **members;
    size_t count;
};

struct summary {
    const struct ledger *ledger;
    struct ensemble *ensembles;
    json_t *numbers; /* of the ensembles */
};

static json_t *folder_as_given(const struct entry *entry) {
    size_t length = (size_t)(entry->name - entry->path);
    return length ? json_stringn(entry->path, MAX(length - 1, 1)) : json_string(".");
}

static json_t *directory_text(const char *folder) {
    return json_string(*folder ? folder : "/");
}

static json_t *chain_name(const struct chain *chain) {
    const struct entry *place = chain->place;
    return json_sprintf("%.*s%s", (int)(place->name - place->path), place->path, chain->pattern);
}

static json_t *describe_chain(const struct chain *chain) {
    json_t *others = json_array();
    for (void *next = json_object_iter(chain->folders); next;
         next = json_object_iter_next(chain->folders, next))
        if (strcmp(json_object_iter_key(next), chain->place->folder) != 0)
            json_array_append_new(others, directory_text(json_object_iter_key(next)));
    return json_pack("{so so so si}", "name", chain_name(chain), "directory",
                     directory_text(chain->place->folder), "other_directories", others, "count", 0);
}

static json_t *ensemble_name(const struct ledger *ledger, const struct chain *chain) {
    if (chain->replica_set == NO_INDEX)
        return chain_name(chain);
    char *pattern = text_as_utf8(ledger->replica_sets[chain->replica_set]);
    json_t *name = json_string(pattern);
    free(pattern);
    return name;
}

static json_t *describe(const struct ledger *ledger, const struct chain *first) {
    const struct entry *place = first->place;
    return json_pack("{so so so ss sO? sn sn s[] s[] s[] s[] s[] s[] s[] s[]}", "name",
                     ensemble_name(ledger, first), "folder", folder_as_given(place), "directory",
                     directory_text(place->folder), "fingerprint", place->job, "job",
                     json_object_get(ledger->jobs, place->job), "dims", "colors", "chains", "configurations",
                     "numbers", "failed", "missing", "repeated", "replaced", "observables");
}

/* `lattice` is NULL for a chain without measurements. */
static struct ensemble *ensemble_for(struct summary *summary, const struct chain *chain, json_t *lattice) {
    char *size = lattice ? required(json_dumps(lattice, JSON_COMPACT)) : text_copy("");
    char *key = chain->replica_set == NO_INDEX
                    ? text_format("chain %zu %s", chain->members->chain, size)
                    : text_format("replica_set %zu %s %s", chain->replica_set, chain->place->job, size);
    free(size);
    struct ensemble *ensemble = &summary->ensembles[lookup_number(summary->numbers, key)];
    if (!ensemble->json) {
        ensemble->json = describe(summary->ledger, chain);
        json_object_update(ensemble->json, lattice);
    }
    return ensemble;
}

static void append(json_t *ensemble, const char *list, json_t *value) {
    json_array_append_new(json_object_get(ensemble, list), value);
}

static void add_member(struct ensemble *ensemble, const struct chain *chain,
                       const struct configuration *member) {
    json_t *chains = json_object_get(ensemble->json, "chains");
    if (ensemble->count == 0 || ensemble->members[ensemble->count - 1]->chain != member->chain)
        json_array_append_new(chains, describe_chain(chain));
    json_t *count = json_object_get(json_array_get(chains, json_array_size(chains) - 1), "count");
    json_integer_set(count, json_integer_value(count) + 1);
    if ((ensemble->count & (ensemble->count + 1)) == 0)
        ensemble->members =
            reallocate((void *)ensemble->members, 2 * ensemble->count + 1, sizeof(struct configuration *));
    ensemble->members[ensemble->count++] = member;

    const char *path = member->entry->path;
    append(ensemble->json, "configurations", json_string(path));
    append(ensemble->json, "numbers", member->number < 0 ? json_null() : json_integer(member->number));
    if (member->measurings > 1)
        append(ensemble->json, "repeated", json_string(path));
    if (member->replaced)
        append(ensemble->json, "replaced", json_string(path));
}

/* A skipped configuration is missing too: it was measured, but in a log that we were not given. */
static void name_absentees(json_t *ensemble, const struct chain *chain) {
    gaps_list(chain->members, chain->count, chain->spacing, json_object_get(ensemble, "missing"));
    for (const struct configuration *next = chain->members; next < chain->members + chain->count; next++) {
        if (!next->result)
            append(ensemble, "missing", json_string(next->entry->path));
        else if (!is_measured(next))
            append(ensemble, "failed",
                   json_pack("{ssss}", "config", next->entry->path, "error", next->result->error));
    }
}

/* The first of the chain's ensembles names the absent ones, whose lattice no log gives. */
static void take_chain(struct summary *summary, const struct chain *chain) {
    struct ensemble *first = NULL;
    for (const struct configuration *next = chain->members; next < chain->members + chain->count; next++) {
        if (!is_measured(next))
            continue;
        struct ensemble *ensemble = ensemble_for(summary, chain, next->result->lattice);
        add_member(ensemble, chain, next);
        first = first ? first : ensemble;
    }
    name_absentees((first ? first : ensemble_for(summary, chain, NULL))->json, chain);
}

static json_t *all_ensembles(const struct ledger *ledger, const struct chains *chains, bool with_history) {
    struct summary summary = {ledger, allocate(chains->configuration_count, sizeof(struct ensemble)),
                              json_object()};
    for (size_t i = 0; i < chains->count; i++)
        take_chain(&summary, &chains->chains[i]);
    json_t *ensembles = json_array();
    for (size_t i = 0; i < json_object_size(summary.numbers); i++) {
        struct ensemble *ensemble = &summary.ensembles[i];
        json_object_set_new(
            ensemble->json, "observables",
            ensemble_averages(&ledger->catalogue, ensemble->members, ensemble->count, with_history));
        json_array_append_new(ensembles, ensemble->json);
        free((void *)ensemble->members);
    }
    json_decref(summary.numbers);
    free(summary.ensembles);
    return ensembles;
}

/* Skips are left out: they hold neither a result nor a cause. */
static json_t *ambiguous_blocks(const struct ledger *ledger) {
    json_t *blocks = json_array(), *folder;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (entry->folder || entry->status == ENTRY_SKIPPED)
            continue;
        json_t *directories = json_array();
        size_t index;
        json_array_foreach(entry->possible_folders, index, folder) {
            json_array_append_new(directories, directory_text(json_string_value(folder)));
        }
        json_array_append_new(
            blocks, json_pack("{ss ss ss sO so}", "config", entry->path, "status",
                              entry->status == ENTRY_FAILED ? "failed" : "ok", "fingerprint", entry->job,
                              "log", json_array_get(ledger->logs, entry->log), "directories", directories));
    }
    return blocks;
}

json_t *summary_create(struct ledger *ledger, bool with_history) {
    homes_find(ledger);
    struct chains chains = chains_create(ledger);
    json_t *summary = json_pack("{so so so sO}", "ensembles", all_ensembles(ledger, &chains, with_history),
                                "ambiguous", ambiguous_blocks(ledger), "unfinished",
                                unfinished_lists(ledger, &chains), "lost_lines", ledger->lost);
    chains_destroy(&chains);
    return summary;
}
