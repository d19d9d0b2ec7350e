/* The whole report, in the shape that docs/report.md gives. Its observables, which can be millions of
 * numbers, become JSON one at a time. */
#pragma once

#include "report/ensemble.h"

struct ensemble_summary {
    json_t *facts; /* all fields but `observables` */
    struct averages *averages;
};

struct summary {
    size_t count;
    struct ensemble_summary *ensembles;
    json_t *faults; /* all fields but `ensembles` */
};

/* Completes the ledger's entries; it can then read no more logs. It must outlive the summary. */
struct summary summary_create(struct ledger *ledger);
void summary_destroy(struct summary *summary);

/* To standard output, on one line. */
void summary_print(const struct summary *summary, bool with_history);
