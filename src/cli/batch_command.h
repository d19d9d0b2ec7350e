/* What `run` and `check` share: one command line, so that a run is checked by changing one word. */
#pragma once

#include "batch/batch.h"

struct batch_command {
    const char *description, *example;
    bool (*act)(const struct batch *batch, struct failure *failure);
};

/* Opens the batch that the arguments describe, and acts on it. */
int batch_command_main(const struct batch_command *command, int argc, char **argv);
