/* The request to stop, made by a signal. Long loops and waits on pipes ask for it at least every
 * second, and give up with FAILURE_STOPPED. Any thread may ask. */
#pragma once

#include "base/failure.h"

/* Safe in a signal handler. */
void stop_request(int signal_number);

/* True while no stop is requested. */
bool keep_going(struct failure *failure);
