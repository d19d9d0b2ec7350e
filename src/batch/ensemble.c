#include "batch/ensemble.h"

#include "base/memory.h"
#include "base/text_file.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LIST_MIB = 256 };

static void append(struct ensemble *ensemble, const char *path) {
    if (ensemble->count == ensemble->capacity) {
        ensemble->capacity = 2 * ensemble->capacity + 16;
        ensemble->paths = reallocate(ensemble->paths, ensemble->capacity, sizeof *ensemble->paths);
    }
    ensemble->paths[ensemble->count++] = text_copy(path);
}

/* Runs of digits compare by value. strverscmp would take "0100" for a fraction, and put it before "90". */
static int natural_order(const void *one, const void *other) {
    static const char digits[] = "0123456789";
    const char *const first = *(char *const *)one, *const second = *(char *const *)other;
    const char *a = first, *b = second;
    while (*a || *b) {
        size_t length = 1;
        if (strspn(a, digits) && strspn(b, digits)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, digits);
            if (length != strspn(b, digits))
                return length < strspn(b, digits) ? -1 : 1;
        }
        int order = strncmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return strcmp(first, second);
}

/* To pass over a folder that cannot be read would lose its configurations without a word. */
static int is_unreadable(const char *folder, int error) {
    (void)folder;
    return error != ENOENT && error != ENOTDIR;
}

bool ensemble_add_matches(struct ensemble *ensemble, const char *pattern, struct failure *failure) {
    glob_t found = {0};
    int result = glob(pattern, GLOB_MARK | GLOB_NOSORT, is_unreadable, &found);
    if (result == 0) {
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, natural_order);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (strchr(found.gl_pathv[i], '\0')[-1] != '/')
                append(ensemble, found.gl_pathv[i]);
    }
    globfree(&found);
    return result == 0 || result == GLOB_NOMATCH ||
           fail(failure, FAILURE_USAGE, "%s: a folder of this pattern cannot be read; check its permissions",
                pattern);
}

bool ensemble_add(struct ensemble *ensemble, const char *path, struct failure *failure) {
    size_t before = ensemble->count;
    bool is_pattern = glob_pattern_p(path, true) && access(path, F_OK) != 0;
    if (is_pattern && !ensemble_add_matches(ensemble, path, failure))
        return false;
    if (ensemble->count == before) {
        append(ensemble, path);
        ensemble->unmatched += is_pattern;
    }
    return true;
}

static bool add_line(void *ensemble, char *line, struct failure *failure) {
    /* A file manager or a spreadsheet puts a path in quotes. */
    size_t length = strlen(line);
    if (length > 2 && strchr("\"'", *line) && line[length - 1] == *line && access(line, F_OK) != 0) {
        line[length - 1] = '\0';
        line++;
    }
    return ensemble_add(ensemble, line, failure);
}

bool ensemble_add_list(struct ensemble *ensemble, const char *list, struct failure *failure) {
    if (text_file_lines(list, MOST_LIST_MIB, add_line, ensemble, failure))
        return true;
    failure->kind = FAILURE_USAGE;
    return false;
}

void ensemble_free(struct ensemble *ensemble) {
    for (size_t i = 0; i < ensemble->count; i++)
        free(ensemble->paths[i]);
    free(ensemble->paths);
}
