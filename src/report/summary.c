#include "report/summary.h"

#include "base/memory.h"
#include "report/ensemble.h"
#include "report/sequence.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The folder as its first configuration's path spells it. */
static json_t *folder_as_given(const struct configuration *configuration) {
    size_t length = (size_t)(configuration->name - configuration->path);
    return length ? json_stringn(configuration->path, MAX(length - 1, 1)) : json_string(".");
}

static json_t *describe(const struct ledger *ledger, const struct configuration *first) {
    const json_t *start = json_array_get(json_object_get(ledger->starts, first->job), 0);
    return json_pack("{so ss ss sO? sn sn s[] s[] s[] s[] s[] s[]}", "folder", folder_as_given(first),
                     "directory", *first->folder ? first->folder : "/", "fingerprint", first->job, "job",
                     json_object_get(start, "job"), "dims", "colors", "configurations", "numbers", "failed",
                     "missing", "repeated", "observables");
}

/* A skipped configuration is missing too: it was measured, but in a log that we were not given. */
static void name_absentees(json_t *ensemble, const struct configuration *sequence, size_t length) {
    json_t *missing = json_object_get(ensemble, "missing");
    sequence_gaps(sequence, length, missing);
    for (const struct configuration *next = sequence; next < sequence + length; next++) {
        if (next->standing == STANDING_SKIPPED)
            json_array_append_new(missing, json_string(next->path));
        if (next->standing == STANDING_FAILED)
            json_array_append_new(json_object_get(ensemble, "failed"),
                                  json_pack("{ssss}", "config", next->path, "error", next->error));
    }
}

/* Moves the first of `waiting`, and all on its lattice, into the ensemble. Returns how many still wait. */
static size_t fill_ensemble(json_t *ensemble, const struct ledger *ledger,
                            const struct configuration **waiting, size_t count, bool with_history) {
    const struct configuration **members = allocate(count, sizeof(struct configuration *));
    json_t *lattice = waiting[0]->lattice;
    size_t taken = 0, left = 0;
    for (size_t i = 0; i < count; i++) {
        const struct configuration *next = waiting[i];
        if (!json_equal(next->lattice, lattice)) {
            waiting[left++] = next;
            continue;
        }
        members[taken++] = next;
        json_array_append_new(json_object_get(ensemble, "configurations"), json_string(next->path));
        json_array_append_new(json_object_get(ensemble, "numbers"),
                              next->number < 0 ? json_null() : json_integer(next->number));
        if (next->measurings > 1)
            json_array_append_new(json_object_get(ensemble, "repeated"), json_string(next->path));
    }
    json_object_update(ensemble, lattice);
    json_object_set_new(ensemble, "observables",
                        ensemble_averages(&ledger->catalogue, members, taken, with_history));
    free((void *)members);
    return left;
}

/* One ensemble for each lattice. The first names the absent ones, whose lattice no log gives. */
static void append_ensembles(json_t *ensembles, const struct ledger *ledger,
                             const struct configuration *sequence, size_t length, bool with_history) {
    const struct configuration **waiting = allocate(length, sizeof(struct configuration *));
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        if (sequence[i].standing == STANDING_MEASURED)
            waiting[count++] = &sequence[i];
    for (bool first = true; first || count > 0; first = false) {
        json_t *ensemble = describe(ledger, sequence);
        if (first)
            name_absentees(ensemble, sequence, length);
        if (count > 0)
            count = fill_ensemble(ensemble, ledger, waiting, count, with_history);
        json_array_append_new(ensembles, ensemble);
    }
    free((void *)waiting);
}

static json_int_t integer_in(const json_t *record, const char *key) {
    return json_integer_value(json_object_get(record, key));
}

/* The shards without a `start`, when the job's list of `listed` configurations was dealt to `shards`. */
static json_t *silent_shards(const json_t *starts, json_int_t shards, json_int_t listed) {
    enum { MOST_SHARDS = 1 << 20 };
    json_int_t busy = MAX(0, MIN(MIN(shards, listed), MOST_SHARDS));
    bool *started = allocate((size_t)busy, sizeof *started);
    for (size_t i = 0; i < json_array_size(starts); i++) {
        const json_t *start = json_array_get(starts, i);
        json_int_t shard = integer_in(start, "shard");
        if (integer_in(start, "shards") == shards && shard >= 0 && shard < busy)
            started[shard] = true;
    }
    json_t *silent = json_array();
    for (json_int_t shard = 0; shard < busy; shard++)
        if (!started[shard])
            json_array_append_new(silent, json_integer(shard));
    free(started);
    return silent;
}

/* The jobs that were given more configurations than all the logs mention. */
static json_t *unfinished_jobs(const struct ledger *ledger) {
    json_t *unfinished = json_array(), *logged = json_object(), *starts;
    for (size_t i = 0; i < ledger->count; i++) {
        const char *job = ledger->configurations[i].job;
        json_object_set_new(logged, job, json_integer(integer_in(logged, job) + 1));
    }
    const char *job;
    json_object_foreach(ledger->starts, job, starts) {
        const json_t *longest = NULL;
        for (size_t i = 0; i < json_array_size(starts); i++)
            if (integer_in(json_array_get(starts, i), "configurations") >=
                integer_in(longest, "configurations"))
                longest = json_array_get(starts, i);
        json_int_t listed = integer_in(longest, "configurations"), shards = integer_in(longest, "shards");
        if (listed > integer_in(logged, job))
            json_array_append_new(unfinished,
                                  json_pack("{ss sI sI sI so}", "fingerprint", job, "listed", listed,
                                            "logged", integer_in(logged, job), "shards", shards,
                                            "missing_shards", silent_shards(starts, shards, listed)));
    }
    json_decref(logged);
    return unfinished;
}

json_t *summary_create(struct ledger *ledger, bool with_history) {
    json_t *ensembles = json_array();
    sequence_sort(ledger->configurations, ledger->count);
    for (size_t first = 0, length; first < ledger->count; first += length) {
        length = sequence_length(ledger->configurations + first, ledger->count - first);
        append_ensembles(ensembles, ledger, ledger->configurations + first, length, with_history);
    }
    return json_pack("{so so sO}", "ensembles", ensembles, "unfinished", unfinished_jobs(ledger),
                     "lost_lines", ledger->lost);
}
