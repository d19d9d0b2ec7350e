/* Taking an unfinished block out of a log file that other processes may be appending to.
 *
 * A lock may hold on one node only, so a block that looks unfinished may still be on its way, and more may
 * arrive at any moment. But a block is one write. Once a later write lies behind it, it can never be
 * finished, and only then is it overwritten with blanks, in place. A repair that fails leaves lines which the
 * log's reader passes over. */
#pragma once

#include "log/log_format.h"

#include <sys/types.h>

/* The length of `text` up to the end of its last whole block, or of what a person wrote after that. */
size_t log_finished_length(const struct log_syntax *syntax, const char *text, size_t length);

/* Blanks out the unfinished block before `cut`, and the caller's own bytes from there to `end`. */
void log_blank_unfinished(int descriptor, const struct log_syntax *syntax, off_t cut, off_t end);

/* Takes back the caller's write from `start` to `end`, which broke off. */
void log_withdraw(int descriptor, const struct log_syntax *syntax, off_t start, off_t end);
