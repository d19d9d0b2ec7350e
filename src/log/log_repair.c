#include "log/log_repair.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t log_finished_length(const struct log_syntax *syntax, const char *text, size_t length) {
    while (length > 0) {
        const char *newline = memrchr(text, '\n', length - 1), *line = newline ? newline + 1 : text;
        if (syntax->classify(line, length - (size_t)(line - text)) != LINE_WITHIN_BLOCK)
            break;
        length = (size_t)(line - text);
    }
    return length;
}

/* Under O_APPEND, Linux would ignore the offset. */
static bool overwrite(int descriptor, const char *bytes, size_t length, off_t offset) {
    int flags = fcntl(descriptor, F_GETFL);
    bool written = fcntl(descriptor, F_SETFL, flags & ~O_APPEND) == 0 &&
                   pwrite(descriptor, bytes, length, offset) == (ssize_t)length;
    fcntl(descriptor, F_SETFL, flags);
    return written;
}

/* A line of spaces is no JSON, so the blanks join the line before, if there is one. Its newline goes last,
 * so that it is whole at every moment. */
static void blank_out(int descriptor, char blank, off_t start, off_t end) {
    size_t length = (size_t)(end - start);
    char *blanks = memset(allocate(length, 1), blank, length);
    if (start > 0)
        blanks[length - 1] = '\n';
    if (overwrite(descriptor, blanks, length, start) && start > 0)
        overwrite(descriptor, &blank, 1, start - 1);
    free(blanks);
}

void log_blank_unfinished(int descriptor, const struct log_syntax *syntax, off_t cut, off_t end) {
    char *text = mmap(NULL, (size_t)cut, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (text == MAP_FAILED)
        return;
    off_t kept = (off_t)log_finished_length(syntax, text, (size_t)cut);
    bool only_lacks_newline = kept > 0 && text[kept - 1] != '\n';
    munmap(text, (size_t)cut);
    bool is_torn_header = kept == 0 && *syntax->header; /* the next writer completes it */
    if (kept < end && !only_lacks_newline && !is_torn_header)
        blank_out(descriptor, syntax->blank, kept, end);
}

void log_withdraw(int descriptor, const struct log_syntax *syntax, off_t start, off_t end) {
    /* A file that holds nothing else is emptied, for blanks alone are no JSON. */
    if (start > 0 || lseek(descriptor, 0, SEEK_END) != end || ftruncate(descriptor, 0) != 0)
        log_blank_unfinished(descriptor, syntax, end, end);
}
