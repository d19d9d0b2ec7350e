/* How many threads the CPU back end uses; cpu_open sets it. */
#pragma once

int cpu_threads(void);
