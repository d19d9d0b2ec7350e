/* Numbers as people type them: finite and decimal, such as 8, -.5 or 5e-1. */
#pragma once

#include "base/failure.h"

/* Exactly `count` numbers, separated throughout by blanks or throughout by commas. Requiring one or the
 * other is what tells "0,5 0" (a decimal comma, refused) from "0,5,0". Failures are FAILURE_USAGE; the
 * message is the cause alone, for the caller to put after the text and its place. */
bool numbers_parse(const char *text, int count, double *values, struct failure *failure);
