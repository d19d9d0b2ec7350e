#include "batch/batch_run.h"
#include "cli/batch_command.h"
#include "cli/commands.h"

static bool run(const struct batch *batch, struct failure *failure) {
    return batch_has_work(batch, failure) && batch_run(batch, failure);
}

int command_run(int argc, char **argv) {
    static const struct batch_command command = {
        "Runs the job on each configuration; CONFIG replaces the job's <input>, and - is standard input.\n"
        "The log goes to standard output. Exit status: 0 all done, 1 some configurations failed,\n"
        "2 wrong command line or job, 75 stopped (--resume continues).",
        "smearctl run job.xml ensemble/conf.* --log job.jsonl --resume\n"
        "smearctl run -e '<ape alpha=\"0.5\" steps=\"25\"/><write-gauge file=\"-\"/>' ensemble/conf.10 > "
        "smeared",
        run};
    return batch_command_main(&command, argc, argv);
}
