/* Which entries lie in one place, although their folder was moved, copied or reached through a link.
 *
 * A home is the entries of one job and folder whose names differ in digits only. Those of two folders are
 * one home if the logs show that they hold the same files, also where one path led to both; docs/report.md
 * has the rules. */
#pragma once

#include "report/ledger.h"

/* Sets each entry's `home`. Also fills in what other entries tell about it: the `checksum` of a skipped
 * one, and the `folder` of an ambiguous one. */
void homes_find(struct ledger *ledger);
