/* The threads of the CPU back end. */
#pragma once

#include <stdbool.h>

/* With 0, as many as OpenMP would take. */
void set_cpu_threads(int threads);
int cpu_threads(void);

/* Calls `work` for each item below `count`. A thread begins with the same run of items in every call, whose
 * data its cache still holds, and then helps those that reading or writing has held up. */
void share_out(long count, bool in_parallel, void (*work)(void *context, long item), void *context);
