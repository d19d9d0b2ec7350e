/* Kinds of file that are recognised but not read, so that a sound one is not called damaged. For src/io only.
 */
#pragma once

#include <stddef.h>

/* What a file that begins so is, and what to do about it; or NULL. */
const char *unread_format(const unsigned char *head, size_t bytes);
