/* A log, from its bytes to the printed report. */
#include "target.h"

#include "report/summary.h"
#include "report/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ledger ledger = ledger_create();
    if (ledger_read(&ledger, path_holding(data, size), &(struct failure){0})) {
        struct summary summary = summary_create(&ledger);
        summary_print(&summary, true);
        table_print(&summary, true);
        summary_destroy(&summary);
    }
    ledger_destroy(&ledger);
    return 0;
}
