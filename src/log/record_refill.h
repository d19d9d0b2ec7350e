/* The blocks of one job repeat the same records with other values. Putting a line's values into the record
 * that was read before is several times as fast as building a new one. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* True if the line is compact JSON with just the keys, types and lengths of `record`, which then has its
 * values. Otherwise some values may have changed. Nothing changes that another owner can see. */
bool record_refill(json_t *record, const char *line, size_t length);
