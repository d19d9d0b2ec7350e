/* smearctl report: ensemble means with errors, from logs. */
#include "base/memory.h"
#include "cli/options.h"
#include "report/export.h"
#include "report/selection.h"
#include "report/summary.h"
#include "report/table.h"

static bool patterns_match(const struct ledger *ledger, struct failure *failure) {
    for (size_t set = 0; set < ledger->replica_set_count; set++) {
        bool matches = false;
        for (size_t i = 0; i < ledger->count && !matches; i++)
            matches = entry_matches(&ledger->entries[i], ledger->replica_sets[set]);
        if (!matches)
            return fail(
                failure, FAILURE_USAGE,
                "--replicas %s matches no configuration in the logs; give a pattern of names or paths, "
                "in quotes, such as 'H101r*'",
                ledger->replica_sets[set]);
    }
    return true;
}

static bool any_averaged(const struct summary *summary) {
    for (size_t i = 0; i < summary->count; i++)
        if (json_array_size(json_object_get(summary->ensembles[i].facts, "configurations")) > 0)
            return true;
    return false;
}

static bool keep_only(struct summary *summary, struct words patterns, struct failure *failure) {
    bool *has_matched = allocate(patterns.count, sizeof *has_matched);
    for (size_t i = 0; patterns.count > 0 && i < summary->count; i++)
        select_rows(summary->ensembles[i].averages, patterns.count, patterns.text, has_matched);
    for (size_t i = 0; any_averaged(summary) && i < patterns.count; i++)
        if (!has_matched[i])
            fail(failure, FAILURE_USAGE,
                 "--only %s matches no row; give an event, a key, event.key, a label or axis=value, as in "
                 "--only 'flow.t2e,time=2'. Derived rows, such as r0, need four configurations",
                 patterns.text[i]);
    free(has_matched);
    return !failure->kind;
}

struct report_request {
    struct words logs, only;
    bool as_json, with_history;
};

static void print_report(struct ledger *ledger, const struct report_request *request,
                         struct failure *failure) {
    struct summary summary = summary_create(ledger);
    bool is_selected = keep_only(&summary, request->only, failure);
    if (is_selected && (request->as_json || request->with_history))
        summary_print(&summary, request->with_history);
    else if (is_selected)
        table_print(&summary, request->only.count == 0);
    if (!any_averaged(&summary))
        fail(failure, FAILURE_DATA,
             "%s%s: no configuration is logged as finished%s%s, so there is nothing to average",
             request->logs.text[0], request->logs.count > 1 ? " and the other logs" : "",
             json_array_size(json_object_get(summary.faults, "ambiguous")) > 0 ? " in a known folder" : "",
             ledger->skip ? " after those of --skip" : "");
    summary_destroy(&summary);
}

int command_report(int argc, char **argv) {
    struct report_request request = {0};
    bool overwrite = false;
    uint64_t skip = 0;
    const char *exported = NULL;
    struct words replica_sets = {0};
    const struct command_option options[] = {
        {"json", NULL, option_flag, &request.as_json, "print one JSON object, not a table", 0},
        {"history", NULL, option_flag, &request.with_history,
         "as --json, and with every configuration's values", 0},
        {"skip", "N", option_unsigned, &skip, "leave out the first N configurations of each chain", 0},
        {"only", "PATTERN", option_texts, &request.only,
         "the rows whose event, key or label matches; repeatable", 0},
        {"replicas", "PATTERN", option_texts, &replica_sets,
         "the chains that match are one ensemble; repeatable", 0},
        {"export-openqcd", "FILE", option_text, &exported,
         "write the flow's slices as ms.dat; FILE may hold {chain}", 0},
        {"overwrite", NULL, option_flag, &overwrite, "replace an existing ms.dat", 0},
    };
    const struct syntax syntax = {
        "LOG...",
        1,
        ANY_NUMBER,
        "Prints the mean and error of each observable in JSON Lines logs, with autocorrelation\n"
        "taken into account, for each job and Markov chain. Derives t0, w0, r0 and susceptibilities.\n"
        "Names failed and missing configurations.",
        "smearctl report logs/*.jsonl\n"
        "smearctl report --skip 100 --only t0 --only r0.value logs/*.jsonl\n"
        "smearctl report --replicas 'H101r*' logs/*.jsonl\n"
        "smearctl report --export-openqcd '{chain}.ms.dat' logs/*.jsonl",
        options,
        COUNT_OF(options)};
    struct words logs = request.logs = parse_command_line(&syntax, argc, argv);

    struct failure failure = {0};
    if (exported && (request.as_json || request.with_history || request.only.count > 0))
        fail(&failure, FAILURE_USAGE,
             "--export-openqcd writes files in place of the report; ask for JSON or rows in a call of its "
             "own");
    if (overwrite && !exported)
        fail(&failure, FAILURE_USAGE, "--overwrite goes with --export-openqcd");
    struct ledger ledger = ledger_create();
    ledger.replica_set_count = replica_sets.count;
    ledger.skip = skip;
    ledger.replica_sets = replica_sets.text;
    for (size_t i = 0; i < logs.count && !failure.kind; i++)
        if (!ledger_read(&ledger, logs.text[i], &failure))
            failure.kind = FAILURE_USAGE;
    bool is_read = !failure.kind && patterns_match(&ledger, &failure);
    if (is_read && exported)
        export_openqcd(&ledger, exported, overwrite, &failure);
    else if (is_read)
        print_report(&ledger, &request, &failure);
    ledger_destroy(&ledger);
    free((void *)replica_sets.text);
    free((void *)request.only.text);
    return exit_status_of(&failure);
}
