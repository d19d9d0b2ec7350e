/* smearctl report: ensemble means with errors, from logs. */
#include "base/memory.h"
#include "cli/options.h"
#include "report/export.h"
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

static void print_report(struct ledger *ledger, struct words logs, bool as_json, bool with_history,
                         struct failure *failure) {
    struct summary summary = summary_create(ledger);
    if (as_json)
        summary_print(&summary, with_history);
    else
        table_print(&summary);
    if (!any_averaged(&summary))
        fail(failure, FAILURE_DATA,
             "%s%s: no configuration is logged as finished%s, so there is nothing to average", logs.text[0],
             logs.count > 1 ? " and the other logs" : "",
             json_array_size(json_object_get(summary.faults, "ambiguous")) > 0 ? " in a known folder" : "");
    summary_destroy(&summary);
}

int command_report(int argc, char **argv) {
    bool as_json = false, with_history = false, overwrite = false;
    const char *exported = NULL;
    struct words replica_sets = {0};
    const struct command_option options[] = {
        {"json", NULL, option_flag, &as_json, "print one JSON object, not a table", 0},
        {"history", NULL, option_flag, &with_history, "as --json, and with every configuration's values", 0},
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
        "taken into account, for each job and Markov chain. Names failed and missing configurations.",
        "smearctl report logs/*.jsonl\n"
        "smearctl report --replicas 'H101r*' logs/*.jsonl\n"
        "smearctl report --export-openqcd '{chain}.ms.dat' logs/*.jsonl",
        options,
        COUNT_OF(options)};
    struct words logs = parse_command_line(&syntax, argc, argv);

    struct failure failure = {0};
    if (exported && (as_json || with_history))
        fail(&failure, FAILURE_USAGE,
             "--export-openqcd writes files in place of the report; ask for JSON in a call of its own");
    if (overwrite && !exported)
        fail(&failure, FAILURE_USAGE, "--overwrite goes with --export-openqcd");
    struct ledger ledger = ledger_create();
    ledger.replica_set_count = replica_sets.count;
    ledger.replica_sets = replica_sets.text;
    for (size_t i = 0; i < logs.count && !failure.kind; i++)
        if (!ledger_read(&ledger, logs.text[i], &failure))
            failure.kind = FAILURE_USAGE;
    bool is_read = !failure.kind && patterns_match(&ledger, &failure);
    if (is_read && exported)
        export_openqcd(&ledger, exported, overwrite, &failure);
    else if (is_read)
        print_report(&ledger, logs, as_json || with_history, with_history, &failure);
    ledger_destroy(&ledger);
    free((void *)replica_sets.text);
    return exit_status_of(&failure);
}
