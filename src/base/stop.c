#include "base/stop.h"

#include <stdatomic.h>
#include <string.h>

static atomic_int stopping_signal;

void stop_request(int signal_number) {
    stopping_signal = signal_number;
}

bool keep_going(struct failure *failure) {
    int number = stopping_signal;
    return number == 0 ||
           fail(failure, FAILURE_STOPPED, "stopped by signal %d (%s)", number, strsignal(number));
}
