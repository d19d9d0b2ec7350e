/* A thread that does what it is given, one call after another, in the order given. */
#pragma once

#include <stdint.h>

struct worker *worker_start(void);

/* Returns the call's ticket. Tickets count from 1. */
uint64_t worker_submit(struct worker *worker, void (*call)(void *context), void *context);
uint64_t worker_last_ticket(struct worker *worker);

/* Waits until that call has returned, and so all before it. Any thread may wait. */
void worker_wait(struct worker *worker, uint64_t ticket);
void worker_finish(struct worker *worker);

/* Finishes, and ends the thread. */
void worker_stop(struct worker *worker);
