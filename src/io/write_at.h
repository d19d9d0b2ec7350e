/* Bytes into a file by offset, from any threads. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Opens an existing file for write_at; -1 with errno. Several processes, on any hosts, may write parts of it.
 */
int open_for_write_at(const char *path);

/* All of the bytes, or false with errno. In a file system in memory, the descriptor is open for reading too.
 */
bool write_at(int descriptor, uint64_t offset, const void *from, size_t bytes);

/* The beginning of a file, mapped for writing; or zeros. */
struct reserved_pages {
    char *start;
    size_t bytes;
};

/* A file system in memory takes as long to find pages as to fill them. There, this reserves up to `bytes`
 * from the file's beginning, until it `is_enough` or there is no more room. Elsewhere it reserves none. */
struct reserved_pages reserve_pages(int descriptor, uint64_t bytes, const atomic_bool *is_enough);
void release_pages(struct reserved_pages *pages);
