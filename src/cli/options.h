/* What the commands share: a table of options from which both parsing and --help are made, the readers
 * of values, and the way from a failure to an exit status. */
#pragma once

#include "base/failure.h"
#include "cli/commands.h"

#include <limits.h>
#include <stddef.h>

/* Stores what `text` says in `value`, or fails with what was expected. `text` lasts as long as argv. */
typedef bool option_reader(const char *text, void *value, struct failure *failure);

struct command_option {
    const char *name;     /* without the dashes */
    const char *argument; /* as the help shows it; NULL for a flag */
    option_reader *read;
    void *value;
    const char *help; /* one line of at most 70 characters */
    char letter;      /* the short form, or 0 */
};

struct words {
    size_t count;
    const char **text;
};

enum { ANY_NUMBER = INT_MAX };

struct syntax {
    const char *operands; /* such as "IN OUT" */
    int least, most;      /* how many of them */
    const char *description;
    const char *example; /* whole command lines, separated by newlines */
    const struct command_option *options;
    size_t option_count;
};

/* Reads the options, wherever they stand, and returns the operands, which point into argv.
 * Ends the process after --help, and with EXIT_USAGE after a mistake. */
struct words parse_command_line(const struct syntax *syntax, int argc, char **argv);

/* Readers, and the type of their `value`. */
option_reader option_flag;     /* bool */
option_reader option_text;     /* const char * */
option_reader option_texts;    /* struct words: every occurrence; its `text` is to be freed */
option_reader option_count;    /* int, from 1 */
option_reader option_threads;  /* int */
option_reader option_colors;   /* int */
option_reader option_unsigned; /* uint64_t */
option_reader option_real;     /* double: finite, not negative */
option_reader option_size;     /* size_t, from "512M" or "1.5G" */
option_reader option_dims;     /* int[DIRECTIONS], from "LX,LY,LZ,LT" */

option_reader option_input_format; /* const char * */
option_reader option_precision;    /* enum precision */
option_reader option_device;       /* struct engine_settings: `device` and `gpu_index` */

/* The rows for files that do not describe themselves; `read` points to a struct read_options. */
/* clang-format off */
#define OPTION_DIMS(read) \
    {"dims", "LX,LY,LZ,LT", option_dims, (read)->extent, "the size, for files that do not state it", 0}
#define OPTION_INPUT_FORMAT(read) \
    {"input-format", "F", option_input_format, &(read)->format, "for files whose content does not show it", 0}
/* clang-format on */
#define OPTION_IGNORE_CHECKSUM(read)                                                                         \
    { "ignore-checksum", NULL, option_flag, &(read)->ignore_checksum, "accept a wrong checksum", 0 }

/* For operands and for readers of your own. Failures are FAILURE_USAGE. */
bool parse_integer(const char *text, long least, long most, long *value, struct failure *failure);
/* The index of `text`, in any letter case, among the NULL-terminated `keywords`. */
bool parse_keyword(const char *text, const char *const *keywords, int *index, struct failure *failure);

/* Whether `output` may be written. It may never be the file `input` (which can be NULL), under any name:
 * that is FAILURE_USAGE. Without `overwrite` it may not exist: FAILURE_DATA. Either may be "-". */
bool output_allowed(const char *output, const char *input, bool overwrite, struct failure *failure);

/* Prints the failure's message, if there is one, and gives its exit status. Call it after cleaning up:
 * FAILURE_PIPE ends the process as SIGPIPE does. */
int exit_status_of(const struct failure *failure);
