/* The whole report as JSON, in the shape that docs/report.md gives. */
#pragma once

#include "report/ledger.h"

/* Sorts the ledger, which can then read no more logs. */
json_t *summary_create(struct ledger *ledger, bool with_history);
