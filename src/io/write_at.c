#include "io/write_at.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LARGE_PIECE_BYTES = 1 << 18 };

/* Through a descriptor that can also read, an NFS client fetches each page that it writes a part of, and
 * later writes all of it back, over what another host has put there meanwhile. Only a mapping needs to read.
 */
int open_for_write_at(const char *path) {
    struct statfs system;
    bool is_mapped = statfs(path, &system) == 0 && system.f_type == TMPFS_MAGIC;
    return open(path, (is_mapped ? O_RDWR : O_WRONLY) | O_CLOEXEC);
}

static bool is_in_memory(int descriptor) {
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

static bool write_plainly(int descriptor, uint64_t offset, const void *from, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pwrite(descriptor, (const char *)from + done, bytes - done, (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* The pages are reserved first, so that a full file system is an error and not a SIGBUS. */
static bool write_through_mapping(int descriptor, uint64_t offset, const void *from, size_t bytes) {
    if (TEMP_FAILURE_RETRY(fallocate(descriptor, 0, (off_t)offset, (off_t)bytes)) != 0)
        return false;
    size_t lead = offset % (size_t)getpagesize();
    char *pages =
        mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)(offset - lead));
    if (pages == MAP_FAILED)
        return false;
    memcpy(pages + lead, from, bytes);
    return munmap(pages, lead + bytes) == 0;
}

/* Writes to one file take turns in the kernel. On a disk that costs nothing; in a file system in memory it
 * is the limit of a whole job, and only a mapping lets threads copy at once. */
bool write_at(int descriptor, uint64_t offset, const void *from, size_t bytes) {
    if (bytes < LARGE_PIECE_BYTES)
        return write_plainly(descriptor, offset, from, bytes);
    if (is_in_memory(descriptor))
        return write_through_mapping(descriptor, offset, from, bytes);
    if (!write_plainly(descriptor, offset, from, bytes))
        return false;
    /* Starts the write-back now, so that the final sync is short. */
    sync_file_range(descriptor, (off_t)offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
    return true;
}

struct reserved_pages reserve_pages(int descriptor, uint64_t bytes, const atomic_bool *is_enough) {
    enum { STEP_BYTES = 8 << 20 };
    size_t done = 0;
    while (done < bytes && !*is_enough && is_in_memory(descriptor) &&
           fallocate(descriptor, 0, (off_t)done, (off_t)MIN(bytes - done, STEP_BYTES)) == 0)
        done += MIN(bytes - done, STEP_BYTES);
    char *start = done ? mmap(NULL, done, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
    return start == MAP_FAILED ? (struct reserved_pages){0} : (struct reserved_pages){start, done};
}

void release_pages(struct reserved_pages *pages) {
    if (pages->start)
        munmap(pages->start, pages->bytes);
    *pages = (struct reserved_pages){0};
}
