/* Bytes into a file by offset, from any threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All of the bytes, or false with errno. The descriptor is open for reading too. */
bool write_at(int descriptor, uint64_t offset, const void *from, size_t bytes);
