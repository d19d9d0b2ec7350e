/* A log, from its bytes to the printed report. */
#include "target.h"

#include "log/json_text.h"
#include "report/summary.h"
#include "report/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ledger ledger = ledger_create();
    if (ledger_read(&ledger, path_holding(data, size), &(struct failure){0})) {
        json_t *summary = summary_create(&ledger, true);
        json_print(stdout, summary);
        table_print(summary);
        json_decref(summary);
    }
    ledger_destroy(&ledger);
    return 0;
}
