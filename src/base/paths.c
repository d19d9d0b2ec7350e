#include "base/paths.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_folder(const char *path) {
    char *copy = text_copy(path), *folder = text_copy(dirname(copy));
    free(copy);
    return folder;
}

char *path_followed(const char *path) {
    char *end = text_copy(path), target[PATH_MAX];
    ssize_t length;
    for (int links = 0; links < MAXSYMLINKS && (length = readlink(end, target, sizeof target - 1)) > 0;
         links++) {
        target[length] = '\0';
        char *folder = path_folder(end);
        free(end);
        end = *target == '/' ? text_copy(target) : text_format("%s/%s", folder, target);
        free(folder);
    }
    return end;
}

static const char *resolved_folder(struct map *folders, const char *folder) {
    const char *known = map_find(folders, folder);
    if (known)
        return known;
    char *resolved = realpath(folder, NULL);
    if (!resolved && strcmp(folder, ".") != 0) {
        /* It is yet to be made, but "new/../link" leads back to what exists. */
        char *planned = path_resolved(folders, folder);
        resolved = realpath(planned, NULL);
        resolved = resolved ? resolved : text_copy(planned);
        free(planned);
    }
    known = map_put_text(folders, folder, resolved ? resolved : folder);
    free(resolved);
    return known;
}

char *path_resolved(struct map *folders, const char *path) {
    char *spelled = path_folder(path), *copy = text_copy(path), *resolved;
    const char *folder = resolved_folder(folders, spelled), *last = basename(copy);
    if (strcmp(last, "..") == 0)
        resolved = path_folder(folder);
    else if (strcmp(last, ".") == 0 || strcmp(last, "/") == 0)
        resolved = text_copy(folder);
    else
        resolved = text_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, last);
    free(copy);
    free(spelled);
    return resolved;
}

bool is_writable_folder(const char *folder) {
    struct stat status;
    if (stat(folder, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) && access(folder, W_OK | X_OK) == 0;
    }
    if (errno != ENOENT)
        return false;
    char *parent = path_folder(folder);
    bool writable = strcmp(parent, folder) != 0 && is_writable_folder(parent);
    free(parent);
    return writable;
}

long long file_change_time(const char *path) {
    struct stat status;
    if (is_standard_stream(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return (long long)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
}
