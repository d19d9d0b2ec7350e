#include "cli/options.h"

#include "base/memory.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "batch/conflicts.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* getopt_long returns this plus the row for options that have no letter. */
enum { FIRST_ROW_CODE = 256, HELP_COLUMN = 29 };

static const struct command_option help_row = {"help", NULL, NULL, NULL, "print this help", 'h'};

/* The help follows the command's own rows. */
static const struct command_option *row_at(const struct syntax *syntax, size_t index) {
    return index < syntax->option_count ? &syntax->options[index] : &help_row;
}

static int code_at(const struct syntax *syntax, size_t index) {
    char letter = row_at(syntax, index)->letter;
    return letter ? letter : FIRST_ROW_CODE + (int)index;
}

static const struct command_option *row_of_code(const struct syntax *syntax, int code) {
    for (size_t i = 0; i <= syntax->option_count; i++)
        if (code_at(syntax, i) == code)
            return row_at(syntax, i);
    return NULL;
}

static void print_row(const struct command_option *row) {
    int width = row->letter ? printf("  -%c, --%s", row->letter, row->name) : printf("  --%s", row->name);
    if (row->argument)
        width += printf(" %s", row->argument);
    printf("%*s  %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", row->help);
}

static _Noreturn void end_with_help(const struct syntax *syntax, const char *command) {
    printf("Usage: smearctl %s [OPTION...] %s\n%s\n\nOptions:\n", command, syntax->operands,
           syntax->description);
    for (size_t i = 0; i <= syntax->option_count; i++)
        print_row(row_at(syntax, i));
    puts("\nExample:");
    for (const char *line = syntax->example; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
    exit(EXIT_DONE);
}

static _Noreturn void end_with_mistake(const char *command, const struct failure *failure) {
    fprintf(stderr, "smearctl %s: %s\nSee 'smearctl %s --help'.\n", command, failure->message, command);
    exit(EXIT_USAGE);
}

static void fail_unknown_option(const struct syntax *syntax, const char *word, struct failure *failure) {
    char *name = text_copy(word + strspn(word, "-"));
    name[strcspn(name, "=")] = '\0';
    struct suggestion suggestion = {.word = name};
    for (size_t i = 0; i <= syntax->option_count; i++)
        suggestion_consider(&suggestion, row_at(syntax, i)->name);
    if (suggestion.best)
        fail(failure, FAILURE_USAGE, "unknown option %s; did you mean --%s?", word, suggestion.best);
    else
        fail(failure, FAILURE_USAGE, "unknown option %s", word);
    free(name);
}

/* getopt_long leaves the code of the offending option in optopt, or 0 for an unknown long one. */
static void fail_option(const struct syntax *syntax, char **argv, struct failure *failure) {
    const struct command_option *row = row_of_code(syntax, optopt);
    if (row && row->argument)
        fail(failure, FAILURE_USAGE, "--%s needs a value: %s", row->name, row->argument);
    else if (row)
        fail(failure, FAILURE_USAGE, "--%s takes no value", row->name);
    else if (optopt)
        fail(failure, FAILURE_USAGE, "unknown option -%c; long options begin with two dashes", optopt);
    else
        fail_unknown_option(syntax, argv[optind - 1], failure);
}

/* True if the help was asked for. */
static bool read_options(const struct syntax *syntax, int argc, char **argv, struct failure *failure) {
    struct option *table = allocate(syntax->option_count + 2, sizeof *table);
    char *letters = allocate(2 * syntax->option_count + 3, 1), *end = letters;
    for (size_t i = 0; i <= syntax->option_count; i++) {
        const struct command_option *row = row_at(syntax, i);
        table[i] = (struct option){row->name, row->argument ? required_argument : no_argument, NULL,
                                   code_at(syntax, i)};
        if (row->letter)
            end += sprintf(end, row->argument ? "%c:" : "%c", row->letter);
    }
    const struct command_option *row = NULL;
    opterr = 0;
    for (int code; !failure->kind && row != &help_row &&
                   (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        row = row_of_code(syntax, code);
        if (!row)
            fail_option(syntax, argv, failure);
        else if (row->read && !row->read(optarg, row->value, failure))
            fail_within(failure, "--%s", row->name);
    }
    free(letters);
    free(table);
    return row == &help_row;
}

struct words parse_command_line(const struct syntax *syntax, int argc, char **argv) {
    struct failure failure = {0};
    if (read_options(syntax, argc, argv, &failure))
        end_with_help(syntax, argv[0]);
    int count = argc - optind;
    if (count < syntax->least)
        fail(&failure, FAILURE_USAGE, "too few arguments: expected %s", syntax->operands);
    if (count > syntax->most)
        fail(&failure, FAILURE_USAGE, "unexpected argument '%s'", argv[optind + syntax->most]);
    if (failure.kind)
        end_with_mistake(argv[0], &failure);
    return (struct words){(size_t)count, (const char **)argv + optind};
}

static bool status_of(const char *path, int standard_stream, struct stat *status) {
    return (is_standard_stream(path) ? fstat(standard_stream, status) : stat(path, status)) == 0;
}

bool output_allowed(const char *output, const char *input, bool overwrite, struct failure *failure) {
    struct stat written, read;
    if (input && status_of(output, STDOUT_FILENO, &written) && S_ISREG(written.st_mode) &&
        status_of(input, STDIN_FILENO, &read) && written.st_dev == read.st_dev &&
        written.st_ino == read.st_ino)
        return fail(failure, FAILURE_USAGE,
                    "%s: the output is the input %s, which is never overwritten; choose another name", output,
                    input);
    return output_has_room(output, overwrite, failure);
}

int exit_status_of(const struct failure *failure) {
    if (failure->kind == FAILURE_NONE)
        return EXIT_DONE;
    if (failure->kind == FAILURE_PIPE) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
        return 128 + SIGPIPE; /* our parent blocked the signal */
    }
    if (*failure->message)
        fprintf(stderr, "smearctl: %s\n", failure->message);
    if (failure->kind == FAILURE_STOPPED)
        return EXIT_STOPPED;
    return failure->kind == FAILURE_USAGE ? EXIT_USAGE : EXIT_SOME_FAILED;
}
