/* smearctl report: ensemble means with errors, from logs. */
#include "base/memory.h"
#include "cli/options.h"
#include "log/json_text.h"
#include "report/summary.h"
#include "report/table.h"

static bool any_measured(const struct ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++)
        if (ledger->configurations[i].standing == STANDING_MEASURED)
            return true;
    return false;
}

static void print_report(struct ledger *ledger, bool as_json, bool with_history) {
    json_t *summary = summary_create(ledger, with_history);
    if (as_json) {
        json_print(stdout, summary);
        putchar('\n');
    } else {
        table_print(summary);
    }
    json_decref(summary);
}

int command_report(int argc, char **argv) {
    bool as_json = false, with_history = false;
    const struct command_option options[] = {
        {"json", NULL, option_flag, &as_json, "print one JSON object, not a table", 0},
        {"history", NULL, option_flag, &with_history, "as --json, and with every configuration's values", 0},
    };
    const struct syntax syntax = {
        "LOG...",
        1,
        ANY_NUMBER,
        "Prints the mean and error of each observable in JSON Lines logs, with autocorrelation\n"
        "taken into account, for each job and ensemble folder. Names failed and missing configurations.",
        "smearctl report logs/*.jsonl",
        options,
        COUNT_OF(options)};
    struct words logs = parse_command_line(&syntax, argc, argv);

    struct failure failure = {0};
    struct ledger ledger = ledger_create();
    for (size_t i = 0; i < logs.count && !failure.kind; i++)
        if (!ledger_read(&ledger, logs.text[i], &failure))
            failure.kind = FAILURE_USAGE;
    if (!failure.kind)
        print_report(&ledger, as_json || with_history, with_history);
    if (!any_measured(&ledger))
        fail(&failure, FAILURE_DATA,
             "%s%s: no configuration is logged as finished, so there is nothing to average", logs.text[0],
             logs.count > 1 ? " and the other logs" : "");
    ledger_destroy(&ledger);
    return exit_status_of(&failure);
}
