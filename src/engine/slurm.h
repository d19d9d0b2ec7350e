/* This process's place in a SLURM job.
 *
 * sbatch and srun pass the caller's environment on, and overwrite only the variables that apply to what they
 * start. So a job may hold those of the array or the step from which it was submitted. Where that is
 * possible, these functions ask `scontrol`; if that gives no answer, they believe the variables. */
#pragma once

#include <stdbool.h>

/* The count with which an environment variable begins, or `absent`. */
int environment_count(const char *name, int absent);

/* Whether the variables SLURM_ARRAY_* are set, and describe this job. The controller is asked once. */
bool slurm_in_array(void);

/* Whether this is one of several tasks that srun started together, as SLURM_STEP_* and SLURM_PROCID describe
 * them. A batch script is alone, and so is what a user types into the shell of `srun --pty`. */
bool slurm_among_tasks(void);
