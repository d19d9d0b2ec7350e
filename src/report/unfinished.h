/* The input lists of which the logs lack configurations, and the shards of them that never ran.
 *
 * Runs are of one list if they have its `list_fingerprint`. Those of smearctl 0.1.0 have none, and are of
 * one if their lists have one length and they log configurations of one chain. */
#pragma once

#include "report/chains.h"

/* A new array: `unfinished` of docs/report.md. */
json_t *unfinished_lists(const struct ledger *ledger, const struct chains *chains);
