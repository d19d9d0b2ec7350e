/* Preloaded, this makes the file system behave like some on clusters: it has no RENAME_NOREPLACE and no hard
 * links, and its locks succeed without keeping another node out. That node appends $OTHER_NODE_TEXT to the
 * file $OTHER_NODE_LOG at the last moment before this process first changes it. */
#undef _FILE_OFFSET_BITS
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    errno = EINVAL;
    return flags ? -1 : renameat(from_folder, from, to_folder, to);
}

int link(const char *from, const char *to) {
    (void)from, (void)to;
    errno = EPERM;
    return -1;
}

int flock(int descriptor, int operation) {
    (void)descriptor, (void)operation;
    return 0;
}

int fcntl64(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    return command == F_OFD_SETLK ? 0 : (int)syscall(SYS_fcntl, descriptor, command, argument);
}

static void let_other_node_write(int descriptor) {
    static bool has_written;
    const char *path = getenv("OTHER_NODE_LOG"), *text = getenv("OTHER_NODE_TEXT");
    struct stat log, changed;
    if (has_written || !path || !text || stat(path, &log) != 0 || fstat(descriptor, &changed) != 0 ||
        log.st_dev != changed.st_dev || log.st_ino != changed.st_ino)
        return;
    has_written = true;
    int other = open(path, O_WRONLY | O_APPEND);
    syscall(SYS_write, other, text, strlen(text));
    close(other);
}

ssize_t write(int descriptor, const void *bytes, size_t length) {
    let_other_node_write(descriptor);
    return syscall(SYS_write, descriptor, bytes, length);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset) {
    let_other_node_write(descriptor);
    return syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

int ftruncate64(int descriptor, off64_t length) {
    let_other_node_write(descriptor);
    return (int)syscall(SYS_ftruncate, descriptor, length);
}
