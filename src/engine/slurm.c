#include "engine/slurm.h"

#include "base/integer_text.h"
#include "base/memory.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int environment_count(const char *name, int absent) {
    const char *text = getenv(name);
    long value;
    return text && integer_parse(text, &text, 0, INT_MAX, &value) == INTEGER_OK ? (int)value : absent;
}

/* A new string: what `scontrol REQUEST JOB` prints for this job, which is nothing if it cannot be asked. */
static char *ask_scontrol(const char *request) {
    long job = environment_count("SLURM_JOB_ID", -1);
    /* SLURM_CLUSTERS would send the question to another cluster. */
    char *command = text_format("unset SLURM_CLUSTERS; scontrol %s %ld 2>/dev/null </dev/null", request, job);
    FILE *output = job > 0 ? popen(command, "re") : NULL;
    char *answer = NULL;
    bool answered = output && getdelim(&answer, &(size_t){0}, '\0', output) > 0;
    if (output)
        pclose(output);
    free(command);
    if (answered)
        return answer;
    free(answer);
    return text_copy("");
}

static bool ask_in_array(void) {
    long array = environment_count("SLURM_ARRAY_JOB_ID", -1), job = environment_count("SLURM_JOB_ID", -1);
    if (!getenv("SLURM_ARRAY_TASK_ID"))
        return false;
    if (array < 0 || array == job) /* one task of an array keeps the array's own number */
        return true;
    char *answer = ask_scontrol("show job");
    long shown_job = -1, shown_array = -1;
    sscanf(answer, "JobId=%ld ArrayJobId=%ld", &shown_job, &shown_array);
    free(answer);
    return shown_job != job || shown_array == array;
}

static bool is_in_array;

static void find_in_array(void) {
    is_in_array = ask_in_array();
}

bool slurm_in_array(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_in_array);
    return is_in_array;
}

/* A batch script sees itself as task 0, the only one on node 0; an inherited step may have more there. */
static bool contradicts_step(void) {
    const char *tasks_here = getenv("SLURM_GTIDS");
    return tasks_here && strcmp(tasks_here, "0") == 0 &&
           environment_count("SLURM_STEP_TASKS_PER_NODE", -1) > 1;
}

/* The node's own list has a line "PID JOBID STEPID ..." for each process. The controller is not asked. */
static bool runs_in_another_step(long task_process) {
    char *answer = ask_scontrol("listpids"), *start = text_format("\n%ld ", task_process), step[32];
    const char *line = strstr(answer, start), *stated = getenv("SLURM_STEP_ID");
    bool other = line && stated && sscanf(line, "%*s %*s %31s", step) == 1 && strcmp(step, stated) != 0;
    free(start);
    free(answer);
    return other;
}

/* With --pty, task 0 gets the terminal and leads a session, which the task of any other step does not. If
 * the task cannot be seen, as from a container, being alone is the guess that leaves no work undone. */
static bool is_typed_at_terminal(pid_t task_process) {
    if (!getenv("SLURM_PTY_PORT") || task_process == getpid())
        return false;
    pid_t session = task_process > 0 ? getsid(task_process) : -1;
    return session < 0 || session == task_process;
}

bool slurm_among_tasks(void) {
    if (environment_count("SLURM_STEP_NUM_TASKS", -1) < 2)
        return false;
    if (environment_count("SLURM_PROCID", -1) != 0) /* batch scripts and terminals are task 0 */
        return true;
    pid_t task_process = (pid_t)environment_count("SLURM_TASK_PID", -1);
    return !contradicts_step() && !is_typed_at_terminal(task_process) &&
           !(task_process > 0 && runs_in_another_step(task_process));
}
