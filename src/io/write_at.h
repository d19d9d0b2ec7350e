/* Bytes into a file by offset, from any threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens an existing file for write_at; -1 with errno. Several processes, on any hosts, may write parts of it.
 */
int open_for_write_at(const char *path);

/* All of the bytes, or false with errno. In a file system in memory, the descriptor is open for reading too.
 */
bool write_at(int descriptor, uint64_t offset, const void *from, size_t bytes);
