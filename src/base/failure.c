#include "base/failure.h"

#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fail(struct failure *failure, enum failure_kind kind, const char *format, ...) {
    if (failure->kind != FAILURE_NONE)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->kind = kind;
    return false;
}

static enum failure_kind kind_of_errno(int code) {
    if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        return FAILURE_STOPPED;
    return code == EPIPE ? FAILURE_PIPE : FAILURE_DATA;
}

bool fail_errno(struct failure *failure, const char *format, ...) {
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    char *action = text_vformat(format, arguments);
    va_end(arguments);
    fail(failure, kind_of_errno(code), "%s: %s", action, strerror(code));
    free(action);
    return false;
}

bool fail_within(struct failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *context = text_vformat(format, arguments);
    va_end(arguments);
    struct failure wider = {0};
    fail(&wider, failure->kind, "%s: %s", context, failure->message);
    *failure = wider;
    free(context);
    return false;
}
