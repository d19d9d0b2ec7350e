/* The whole report as JSON, in the shape that docs/report.md gives. */
#pragma once

#include "report/ledger.h"

/* Completes the ledger's entries; it can then read no more logs. */
json_t *summary_create(struct ledger *ledger, bool with_history);
