/* Finds the command, and prepares the process for it. */
#include "base/memory.h"
#include "base/stop.h"
#include "base/suggest.h"
#include "build_features.h"
#include "cli/options.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A command that writes files outlives a signal long enough to remove its temporaries. */
enum effect { READS_ONLY, WRITES_FILES };

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    enum effect effect;
    const char *summary;
} commands[] = {
    {"run", command_run, WRITES_FILES, "run a job on each configuration"},
    {"check", command_check, READS_ONLY, "validate a job; print its plan, memory and disk"},
    {"info", command_info, READS_ONLY, "describe and verify files"},
    {"diff", command_diff, READS_ONLY, "compare the numbers in two files"},
    {"convert", command_convert, WRITES_FILES, "write a gauge file in another format or precision"},
    {"generate", command_generate, WRITES_FILES, "write unit or random links"},
    {"report", command_report, READS_ONLY, "print ensemble means with errors, from logs"},
    {"bench", command_bench, WRITES_FILES, "time every stage on this machine"},
    {NULL, NULL, READS_ONLY, NULL},
};

static void print_help(FILE *stream) {
    fputs("Usage: smearctl COMMAND [OPTION...] ARGUMENT...\n"
          "Smears lattice gauge fields and quark sources, on a GPU or on the CPU.\n\nCommands:\n",
          stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-10s%s\n", command->name, command->summary);
    fputs("\n'smearctl COMMAND --help' describes a command; 'smearctl --version' names what is built in.\n"
          "\nExample:\n"
          "  smearctl generate random 8 8 8 16 conf.100\n"
          "  smearctl run -e '<ape alpha=\"0.5\" steps=\"25\"/><plaquette/>' conf.100\n",
          stream);
}

static void print_version(void) {
    printf("smearctl %s\nfeatures: cpu%s%s%s\n", SMEARCTL_VERSION, SMEARCTL_CUDA ? " cuda" : "",
           SMEARCTL_MPI ? " mpi" : "", SMEARCTL_C_LIME ? " c-lime" : "");
}

/* Without SA_RESTART, so that a signal also ends a wait for a pipe or a lock. */
static void catch_signals(void) {
    static const int stopping[] = {SIGTERM, SIGINT, SIGUSR1, SIGUSR2, SIGXCPU};
    struct sigaction stop = {.sa_handler = stop_request};
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        sigaction(stopping[i], &stop, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* nohup has its way */
        sigaction(SIGHUP, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* After `2>&-` the next file opened would receive our messages. A descriptor opened for reading holds the
 * place, and still fails every write. */
static void occupy_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

/* Each stored source of a job stays open for a whole configuration. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int run_command(int argc, char **argv) {
    struct suggestion suggestion = {.word = argv[0]};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(argv[0], command->name) == 0) {
            if (command->effect == WRITES_FILES)
                catch_signals();
            return command->main(argc, argv);
        }
        suggestion_consider(&suggestion, command->name);
    }
    fprintf(stderr, "smearctl: unknown command '%s'", argv[0]);
    if (suggestion.best)
        fprintf(stderr, "; did you mean '%s'?", suggestion.best);
    fputs("\nSee 'smearctl --help'.\n", stderr);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
    if (argc == 0) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    bool wants_help = !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help");
    if (wants_help && argc > 1)
        return run_command(2, (char *[]){argv[1], "--help", NULL});
    if (wants_help)
        print_help(stdout);
    else if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V"))
        print_version();
    else
        return run_command(argc, argv);
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    allow_many_descriptors();
    int status = dispatch(argc - 1, argv + 1);
    struct failure failure = {0};
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_errno(&failure, "cannot write to standard output");
    return status == EXIT_DONE ? exit_status_of(&failure) : status;
}
