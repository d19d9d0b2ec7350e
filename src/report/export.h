/* Writes the logged slices of flows as openQCD's ms.dat: a file for each chain and curve
 * (report/slice_curves.h).
 *
 * `pattern` names the files, with {chain}, {replica} and {label}. None is published unless all could be
 * written, and none takes the place of anything but an ms.dat. Each is listed on standard output; what it
 * lacks goes to standard error. */
#pragma once

#include "report/ledger.h"

/* Completes the ledger's entries, as summary_create does. */
bool export_openqcd(struct ledger *ledger, const char *pattern, bool overwrite, struct failure *failure);
