#include "report/export.h"

#include "base/memory.h"
#include "base/paths.h"
#include "batch/conflicts.h"
#include "io/field_file.h"
#include "job/placeholders.h"
#include "report/chains.h"
#include "report/homes.h"
#include "report/slice_curves.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

/* A chain with slices. */
struct replica {
    const struct chain *chain;
    char *name;
    size_t count;
    const struct configuration **members; /* those that are measured */
    struct slice_curves curves;
};

struct exported_file {
    const struct replica *replica;
    const struct slice_curve *curve;
    char *path;
    struct sink *sink;
};

struct exporting {
    size_t replica_count, file_count;
    struct replica *replicas;
    struct exported_file *files;
};

static const struct measurement *measurement_of(const struct configuration *member) {
    return member->result->measurement;
}

static int time_extent(const struct measurement *measurement) {
    json_t *lattice = required(json_loads(measurement->lattice, 0, NULL));
    json_int_t extent = json_integer_value(json_array_get(json_object_get(lattice, "dims"), TIME));
    json_decref(lattice);
    return extent > 0 && extent <= MAX_EXTENT ? (int)extent : 0;
}

static void replica_destroy(struct replica *replica) {
    free(replica->name);
    free((void *)replica->members);
    slice_curves_destroy(&replica->curves);
}

static bool members_suit(const struct replica *replica, struct failure *failure) {
    const struct configuration *const *members = replica->members;
    for (size_t i = 0; i < replica->count; i++) {
        const char *path = members[i]->entry->path;
        if (members[i]->number < 0 || members[i]->number > INT_MAX)
            return fail(
                failure, FAILURE_DATA,
                "%s has no number in its name that ms.dat could hold; run it with a --name that has one",
                path);
        if (i > 0 && members[i]->number == members[i - 1]->number)
            return fail(failure, FAILURE_DATA, "%s and %s have the same number", members[i - 1]->entry->path,
                        path);
        if (measurement_of(members[i])->lattice != measurement_of(members[0])->lattice)
            return fail(failure, FAILURE_DATA, "%s and %s have different lattices, but ms.dat holds one",
                        members[0]->entry->path, path);
    }
    return true;
}

static bool take_chain(struct exporting *exporting, const struct catalogue *catalogue,
                       const struct chain *chain, struct failure *failure) {
    struct replica replica = {chain, chain_name(chain), 0, allocate(chain->count, sizeof(void *)), {0}};
    for (size_t i = chain->left_out; i < chain->count; i++)
        if (is_measured(&chain->members[i]))
            replica.members[replica.count++] = &chain->members[i];
    if (replica.count > 0) {
        const struct measurement *first = measurement_of(replica.members[0]);
        if (!slice_curves_find(&replica.curves, catalogue, &first->values, time_extent(first), failure))
            fail_within(failure, "%s", replica.members[0]->entry->path);
    }
    if (!failure->kind && replica.curves.count > 0 && members_suit(&replica, failure))
        exporting->replicas[exporting->replica_count++] = replica;
    else
        replica_destroy(&replica);
    return !failure->kind;
}

/* The names of a chain up to their number, without what only separates that: H101r000 of H101r000n5. */
static int stem_length(const char *pattern) {
    int length = (int)strcspn(pattern, "*");
    if (length > 1 && pattern[length - 1] == 'n' && isdigit((unsigned char)pattern[length - 2]))
        return length - 1;
    while (length > 0 && strchr("._-", pattern[length - 1]))
        length--;
    return length;
}

/* Among the chains of its job. */
static int replica_number(const struct exporting *exporting, const struct replica *replica) {
    int number = 0;
    for (const struct replica *before = exporting->replicas; before < replica; before++)
        number += before->chain->place->job == replica->chain->place->job;
    return number;
}

static char *path_of(const char *pattern, const struct exporting *exporting, const struct exported_file *file,
                     struct failure *failure) {
    const char *names = file->replica->chain->pattern;
    char *values[] = {text_format("chain=%.*s", stem_length(names), names),
                      text_format("replica=%d", replica_number(exporting, file->replica)),
                      text_format("label=%s", file->curve->label)};
    char *path =
        placeholders_define(pattern, (struct definitions){COUNT_OF(values), (const char *const *)values},
                            false, &(struct failure){0});
    for (size_t i = 0; i < COUNT_OF(values); i++)
        free(values[i]);
    if (!path)
        fail(failure, FAILURE_USAGE,
             "%s: the placeholders are {chain}, {label} and {replica}, which takes a width as in "
             "{replica:03}; for "
             "a literal brace write \"{{\"",
             pattern);
    return path;
}

static bool refuse_shared_path(const struct exported_file *one, const struct exported_file *other,
                               struct failure *failure) {
    const struct replica *a = one->replica, *b = other->replica;
    if (a == b)
        return fail(
            failure, FAILURE_USAGE,
            "%s would hold two flows of %s, labelled \"%s\" and \"%s\"; each needs a label of its own in the "
            "job, and {label} in the file's name",
            one->path, a->name, one->curve->label, other->curve->label);
    if (a->chain->place->job != b->chain->place->job)
        return fail(failure, FAILURE_USAGE,
                    "%s would hold both %s of job %s and %s of job %s; give the logs of one job at a time",
                    one->path, a->name, a->chain->place->job, b->name, b->chain->place->job);
    return fail(
        failure, FAILURE_USAGE,
        "%s would hold both %s and %s, but each chain needs a file; put {replica} into its name, or {chain} "
        "if the chains' names differ, as in '{chain}.ms.dat'",
        one->path, a->name, b->name);
}

static bool name_files(struct exporting *exporting, const char *pattern, struct failure *failure) {
    struct map *folders = map_create(), *paths = map_create();
    for (const struct replica *replica = exporting->replicas;
         replica < exporting->replicas + exporting->replica_count; replica++)
        for (size_t i = 0; i < replica->curves.count && !failure->kind; i++) {
            exporting->files = grown(exporting->files, exporting->file_count, sizeof *exporting->files);
            size_t own = exporting->file_count++;
            struct exported_file *file = &exporting->files[own];
            *file = (struct exported_file){.replica = replica, .curve = &replica->curves.curves[i]};
            file->path = path_of(pattern, exporting, file, failure);
            size_t first = file->path ? lookup_claim(paths, path_resolved(folders, file->path), own) : own;
            if (first != own)
                refuse_shared_path(&exporting->files[first], file, failure);
        }
    map_destroy(folders);
    map_destroy(paths);
    return !failure->kind;
}

/* If the file's name is forgotten on the command line, a log takes its place. */
static bool has_room(const char *path, bool overwrite, struct failure *failure) {
    if (is_standard_stream(path) ||
        (access(path, F_OK) == 0 && (!file_change_time(path) || !is_ms_dat(path))))
        return fail(failure, FAILURE_USAGE,
                    "%s is no ms.dat file, and is not written to; name the file first, and then the logs",
                    path);
    return output_has_room(path, overwrite, failure);
}

static bool write_file(struct exported_file *file, struct failure *failure) {
    const struct replica *replica = file->replica;
    file->sink = ms_dat_create(file->path, file->curve->header, replica->count, failure);
    double *reals = allocate(ms_dat_reals(file->curve->header), sizeof *reals);
    for (size_t i = 0; i < replica->count && !failure->kind; i++) {
        const struct configuration *member = replica->members[i];
        if (slice_curve_gather(file->curve, &measurement_of(member)->values, reals))
            ms_dat_put(file->sink, i, (int)member->number, reals, failure);
        else
            fail(failure, FAILURE_DATA,
                 "%s lacks some of the slices that %s is to hold, from flow time 0 on; its links may have "
                 "been "
                 "flowed before",
                 member->entry->path, file->path);
    }
    free(reals);
    return !failure->kind && sink_rest(file->sink, failure);
}

static void list_file(const struct exported_file *file) {
    const struct replica *replica = file->replica;
    struct ms_header header = file->curve->header;
    printf("%s: %zu configuration%s of %s, flow times 0 to %g at intervals of %g\n", file->path,
           replica->count, replica->count == 1 ? "" : "s", replica->name, header.eps * header.dn * header.nn,
           header.eps * header.dn);
    fflush(stdout);
    for (size_t i = 0; i < file->curve->left_out_count; i++)
        fprintf(stderr, "smearctl: %s leaves out flow time %g, which is off the even grid\n", file->path,
                file->curve->left_out[i]);
    const struct configuration *const *members = replica->members;
    bool is_even = true;
    for (size_t i = 2; i < replica->count; i++)
        is_even &= members[i]->number - members[i - 1]->number == members[1]->number - members[0]->number;
    if (!is_even || replica->count < replica->chain->count)
        fprintf(
            stderr,
            "smearctl: %s lacks configurations that failed or are missing; `smearctl report` names them\n",
            file->path);
}

static void write_files(struct exporting *exporting, bool overwrite, struct failure *failure) {
    struct exported_file *files = exporting->files;
    for (size_t i = 0; i < exporting->file_count && !failure->kind; i++)
        has_room(files[i].path, overwrite, failure);
    for (size_t i = 0; i < exporting->file_count && !failure->kind; i++)
        write_file(&files[i], failure);
    for (size_t i = 0; i < exporting->file_count && !failure->kind; i++)
        if (sink_publish(files[i].sink, overwrite, failure))
            list_file(&files[i]);
}

static void exporting_destroy(struct exporting *exporting) {
    for (size_t i = 0; i < exporting->file_count; i++) {
        sink_destroy(exporting->files[i].sink);
        free(exporting->files[i].path);
    }
    for (size_t i = 0; i < exporting->replica_count; i++)
        replica_destroy(&exporting->replicas[i]);
    free(exporting->files);
    free(exporting->replicas);
}

bool export_openqcd(struct ledger *ledger, const char *pattern, bool overwrite, struct failure *failure) {
    homes_find(ledger);
    struct chains chains = chains_create(ledger);
    struct exporting exporting = {.replicas = allocate(chains.count, sizeof(struct replica))};
    for (size_t i = 0; i < chains.count && !failure->kind; i++)
        take_chain(&exporting, &ledger->catalogue, &chains.chains[i], failure);
    if (exporting.replica_count == 0)
        fail(failure, FAILURE_DATA,
             "no finished configuration in the logs has the slices of a flow, so there is nothing to export; "
             "they "
             "come from <flow slices=\"true\">");
    if (!failure->kind && name_files(&exporting, pattern, failure))
        write_files(&exporting, overwrite, failure);
    exporting_destroy(&exporting);
    chains_destroy(&chains);
    return !failure->kind;
}
