/* Transfers on descriptors that may keep us waiting for ever. A stop request ends any wait here. */
#pragma once

#include "base/failure.h"

#include <stddef.h>

/* Asks for a large pipe buffer, which saves most context switches. Does nothing to other files. */
void stream_widen(int descriptor);

/* `*got` falls short of `bytes` only at the end of the stream. */
bool stream_read(int descriptor, void *to, size_t bytes, size_t *got, struct failure *failure);

bool stream_write(int descriptor, const void *from, size_t bytes, struct failure *failure);
