/* The report as text, for people. */
#pragma once

#include "report/summary.h"

/* Prints what summary_create made to standard output. */
void table_print(const struct summary *summary, bool with_headlines);
