/* The files that people write for us (jobs, positions, lists), read whole.
 * A file, or pipe, of over `most_mib` MiB is refused. Failures name the file. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

#define BLANKS " \t\r\n"

/* A new buffer: the `*size` bytes as they are, and a NUL. */
char *text_file_bytes(const char *path, size_t most_mib, size_t *size, struct failure *failure);

/* May change `line`, which lasts for the call. */
typedef bool line_reader(void *context, char *line, struct failure *failure);

/* Calls `read` with each line, trimmed, that is not blank and does not start with '#'. Lines end in LF, CRLF
 * or CR. A byte order mark is dropped, and UTF-16 that has one becomes UTF-8; other bytes pass unchanged.
 * A failure of `read` ends the reading, and gets "PATH:LINE: " before it. */
bool text_file_lines(const char *path, size_t most_mib, line_reader *read, void *context,
                     struct failure *failure);

typedef bool numbered_line_reader(void *context, char *line, long number, struct failure *failure);

/* The same for every line, untrimmed, with its number from 1. A failure of `read` is left as it is. */
bool text_file_all_lines(const char *path, size_t most_mib, numbered_line_reader *read, void *context,
                         struct failure *failure);

/* A cell whose formula failed is saved as #REF! or the like. The one with which `text` begins, or NULL. */
const char *spreadsheet_error_at(const char *text);

/* Cuts off the blanks at the end, and returns where those at the start end. */
char *text_trim(char *text);
