#include "report/summary.h"

#include "base/memory.h"
#include "log/json_text.h"
#include "report/chains.h"
#include "report/gaps.h"
#include "report/homes.h"
#include "report/potential.h"
#include "report/unfinished.h"

#include <string.h>
#include <sys/param.h>

/* The chains that belong together, or their members on one lattice if they have several. */
struct chain_group {
    json_t *json;
    const struct configuration **members;
    size_t count;
    struct map *ignored_sources; /* those that are named */
};

struct grouping {
    const struct ledger *ledger;
    struct chain_group *ensembles;
    struct map *numbers; /* of the ensembles */
};

static json_t *folder_as_given(const struct entry *entry) {
    size_t length = (size_t)(entry->name - entry->path);
    return length ? json_stringn(entry->path, MAX(length - 1, 1)) : json_string(".");
}

static json_t *directory_text(const char *folder) {
    return json_string(*folder ? folder : "/");
}

static json_t *name_of(const struct chain *chain) {
    char *text = chain_name(chain);
    json_t *name = json_string(text);
    free(text);
    return name;
}

static json_t *describe_chain(const struct chain *chain) {
    json_t *others = json_array();
    for (size_t i = 0; i < chain->folders.count; i++)
        if (strcmp(chain->folders.names[i], chain->place->folder) != 0)
            json_array_append_new(others, directory_text(chain->folders.names[i]));
    return json_pack("{so so so sb si}", "name", name_of(chain), "directory",
                     directory_text(chain->place->folder), "other_directories", others, "shares_path",
                     chain->shares_path, "count", 0);
}

static json_t *ensemble_name(const struct ledger *ledger, const struct chain *chain) {
    if (chain->replica_set == NO_INDEX)
        return name_of(chain);
    char *pattern = text_as_utf8(ledger->replica_sets[chain->replica_set]);
    json_t *name = json_string(pattern);
    free(pattern);
    return name;
}

static json_t *describe(const struct ledger *ledger, const struct chain *first) {
    const struct entry *place = first->place;
    return json_pack("{so so so ss sO? sn sn s[] s[] s[] s[] s[] s[] s[] s[] si sO?}", "name",
                     ensemble_name(ledger, first), "folder", folder_as_given(place), "directory",
                     directory_text(place->folder), "fingerprint", place->job, "job",
                     json_object_get(ledger->jobs, place->job), "dims", "colors", "chains", "configurations",
                     "numbers", "failed", "missing", "repeated", "replaced", "checksum_ignored", "left_out",
                     0, "series", json_object_get(ledger->catalogue.series, place->job));
}

/* `lattice` is "" for a chain without measurements. */
static struct chain_group *ensemble_for(struct grouping *grouping, const struct chain *chain,
                                        const char *lattice) {
    char *key = chain->replica_set == NO_INDEX
                    ? text_format("chain %zu %s", chain->members->chain, lattice)
                    : text_format("replica_set %zu %s %s", chain->replica_set, chain->place->job, lattice);
    struct chain_group *ensemble = &grouping->ensembles[lookup_number(grouping->numbers, key)];
    if (!ensemble->json) {
        ensemble->json = describe(grouping->ledger, chain);
        ensemble->ignored_sources = map_create();
        json_object_update_new(ensemble->json, json_loads(lattice, 0, NULL));
    }
    return ensemble;
}

static void append(json_t *ensemble, const char *list, json_t *value) {
    json_array_append_new(json_object_get(ensemble, list), value);
}

static void name_ignored_checksums(struct chain_group *ensemble, const struct configuration *member) {
    const struct measurement *measurement = member->result->measurement;
    if (measurement->checksum_ignored)
        append(ensemble->json, "checksum_ignored", json_string(member->entry->path));
    for (size_t i = 0; i < json_array_size(measurement->ignored_sources); i++) {
        const char *path = json_string_value(json_array_get(measurement->ignored_sources, i));
        if (lookup_count(ensemble->ignored_sources, text_copy(path)) == 1)
            append(ensemble->json, "checksum_ignored", json_string(path));
    }
}

static void add_member(struct chain_group *ensemble, const struct chain *chain,
                       const struct configuration *member) {
    json_t *chains = json_object_get(ensemble->json, "chains");
    if (ensemble->count == 0 || ensemble->members[ensemble->count - 1]->chain != member->chain)
        json_array_append_new(chains, describe_chain(chain));
    json_t *count = json_object_get(json_array_get(chains, json_array_size(chains) - 1), "count");
    json_integer_set(count, json_integer_value(count) + 1);
    ensemble->members = (const struct configuration **)grown((void *)ensemble->members, ensemble->count,
                                                             sizeof(struct configuration *));
    ensemble->members[ensemble->count++] = member;

    const char *path = member->entry->path;
    append(ensemble->json, "configurations", json_string(path));
    append(ensemble->json, "numbers", member->number < 0 ? json_null() : json_integer(member->number));
    if (member->measurings > 1)
        append(ensemble->json, "repeated", json_string(path));
    if (member->replaced)
        append(ensemble->json, "replaced", json_string(path));
    name_ignored_checksums(ensemble, member);
}

/* A skipped configuration is missing too: it was measured, but in a log that we were not given. */
static void name_absentees(json_t *ensemble, const struct chain *chain) {
    json_integer_set(json_object_get(ensemble, "left_out"),
                     record_count(ensemble, "left_out") + (json_int_t)chain->left_out);
    gaps_list(chain->members + chain->left_out, chain->count - chain->left_out, chain->spacing,
              json_object_get(ensemble, "missing"));
    for (const struct configuration *next = chain->members + chain->left_out;
         next < chain->members + chain->count; next++) {
        if (!next->result)
            append(ensemble, "missing", json_string(next->entry->path));
        else if (!is_measured(next))
            append(ensemble, "failed",
                   json_pack("{ssss}", "config", next->entry->path, "error", next->result->error));
    }
}

/* The first of the chain's ensembles names the absent ones, whose lattice no log gives. */
static void take_chain(struct grouping *grouping, const struct chain *chain) {
    struct chain_group *first = NULL;
    for (const struct configuration *next = chain->members + chain->left_out;
         next < chain->members + chain->count; next++) {
        if (!is_measured(next))
            continue;
        struct chain_group *ensemble = ensemble_for(grouping, chain, next->result->measurement->lattice);
        add_member(ensemble, chain, next);
        first = first ? first : ensemble;
    }
    name_absentees((first ? first : ensemble_for(grouping, chain, ""))->json, chain);
}

static void add_ensembles(struct summary *summary, const struct ledger *ledger, const struct chains *chains) {
    struct grouping grouping = {ledger, allocate(chains->configuration_count, sizeof(struct chain_group)),
                                map_create()};
    for (size_t i = 0; i < chains->count; i++)
        take_chain(&grouping, &chains->chains[i]);
    summary->count = map_count(grouping.numbers);
    summary->ensembles = allocate(summary->count, sizeof *summary->ensembles);
    for (size_t i = 0; i < summary->count; i++) {
        struct chain_group *ensemble = &grouping.ensembles[i];
        summary->ensembles[i] = (struct ensemble_summary){
            ensemble->json, averages_create(&ledger->catalogue, ensemble->members, ensemble->count,
                                            json_object_get(ensemble->json, "dims"))};
        note_potential_series(json_object_get(ensemble->json, "series"));
        free((void *)ensemble->members);
        map_destroy(ensemble->ignored_sources);
    }
    map_destroy(grouping.numbers);
    free(grouping.ensembles);
}

/* Skips are left out: they hold neither a result nor a cause. */
static json_t *ambiguous_blocks(const struct ledger *ledger) {
    json_t *blocks = json_array();
    for (size_t i = 0; i < ledger->count; i++) {
        const struct entry *entry = &ledger->entries[i];
        if (entry->folder || entry->status == ENTRY_SKIPPED)
            continue;
        json_t *directories = json_array();
        for (size_t k = 0; k < entry->possible_folders.count; k++)
            json_array_append_new(directories, directory_text(entry->possible_folders.names[k]));
        json_array_append_new(blocks, json_pack("{ss ss ss ss so}", "config", entry->path, "status",
                                                entry->status == ENTRY_FAILED ? "failed" : "ok",
                                                "fingerprint", entry->job, "log",
                                                ledger->logs[entry->log].name, "directories", directories));
    }
    return blocks;
}

static json_t *lost_lines(const struct ledger *ledger) {
    json_t *lost = json_object();
    for (size_t i = 0; i < ledger->log_count; i++)
        if (ledger->logs[i].lost_lines > 0)
            json_object_set_new(lost, ledger->logs[i].name,
                                json_integer((json_int_t)ledger->logs[i].lost_lines));
    return lost;
}

struct summary summary_create(struct ledger *ledger) {
    homes_find(ledger);
    struct chains chains = chains_create(ledger);
    struct summary summary = {.faults = json_pack("{so so so}", "ambiguous", ambiguous_blocks(ledger),
                                                  "unfinished", unfinished_lists(ledger, &chains),
                                                  "lost_lines", lost_lines(ledger))};
    add_ensembles(&summary, ledger, &chains);
    chains_destroy(&chains);
    return summary;
}

void summary_destroy(struct summary *summary) {
    for (size_t i = 0; i < summary->count; i++) {
        json_decref(summary->ensembles[i].facts);
        averages_destroy(summary->ensembles[i].averages);
    }
    free(summary->ensembles);
    json_decref(summary->faults);
}

static void print_ensemble(const struct ensemble_summary *ensemble, bool with_history) {
    putchar('{');
    json_print_members(stdout, ensemble->facts);
    fputs(",\"observables\":[", stdout);
    for (size_t i = 0; i < averages_count(ensemble->averages); i++) {
        json_t *observable = averages_describe(ensemble->averages, i, with_history);
        fputs(i ? "," : "", stdout);
        json_print(stdout, observable);
        json_decref(observable);
    }
    fputs("]}", stdout);
}

void summary_print(const struct summary *summary, bool with_history) {
    fputs("{\"ensembles\":[", stdout);
    for (size_t i = 0; i < summary->count; i++) {
        fputs(i ? "," : "", stdout);
        print_ensemble(&summary->ensembles[i], with_history);
    }
    fputs("],", stdout);
    json_print_members(stdout, summary->faults);
    puts("}");
}
