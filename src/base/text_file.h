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

/* Cuts off the blanks at the end, and returns where those at the start end. */
char *text_trim(char *text);
