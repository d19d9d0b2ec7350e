/* The limits on what one configuration measures. Its totals and log records are all held in memory until it
 * has verified: 16 bytes for a total, and about 1 KiB for a record. */
#pragma once

#include "field/action.h"

enum { MAX_TOTALS = 50000000, MAX_LOG_RECORDS = 2000000 };

struct log_size {
    size_t totals, records;
};

/* Counts one turn of the stage, and fails with FAILURE_USAGE beyond a limit. */
bool log_size_add(struct log_size *size, const struct stage *stage, struct log_size turn,
                  struct failure *failure);
