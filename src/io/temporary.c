#include "io/temporary.h"

#include "base/memory.h"
#include "base/stop.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A name is PREFIX OUTPUT-HOST-PID-BIRTH-SERIAL.tmp. OUTPUT and HOST are hashes of eight digits, as the
 * output's own name may already be as long as a name can be. */
#define PREFIX ".smearctl-"
enum { OUTPUT_END = sizeof PREFIX - 1 + 8 };

/* We cannot see the processes of another host. One counts as dead if its file is unchanged this long. */
enum { SILENT_SECONDS = 60 };

/* Ends in a slash. */
static char *folder_of(const char *path) {
    int length = (int)(basename(path) - path);
    return length > 0 ? text_format("%.*s", length, path) : text_copy("./");
}

static uint32_t output_hash(const char *path) {
    return libdeflate_crc32(0, basename(path), strlen(basename(path)));
}

/* Containers can share a host's name without sharing its process numbers. */
static uint32_t host_hash(void) {
    char host[HOST_NAME_MAX + 1] = "";
    struct stat space = {0};
    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &space);
    return libdeflate_crc32((uint32_t)space.st_ino, host, strlen(host));
}

/* When the process started, which tells it from a later one of its number; 0 if it has ended. */
static unsigned long long birth_of(long process) {
    enum { START_TIME_FIELD = 22 };
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/%ld/stat", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *at = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    if (!at || strncmp(at, ") Z", 3) == 0)
        return 0;
    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) + 1 : 0;
}

static void remove_if_stale(const char *folder, const char *name, bool output_is_ours) {
    char *path = text_format("%s%s", folder, name), *at;
    unsigned long host = strtoul(name + OUTPUT_END + 1, &at, 16);
    long process = *at ? strtol(at + 1, &at, 10) : 0;
    unsigned long long birth = *at ? strtoull(at + 1, NULL, 10) : 0;
    struct stat status;
    if (lstat(path, &status) == 0) {
        bool owner_visible = host == host_hash() && birth != 0 && status.st_uid == geteuid();
        if (owner_visible ? birth_of(process) != birth
                          : output_is_ours && time(NULL) - status.st_mtime > SILENT_SECONDS)
            unlink(path);
    }
    free(path);
}

/* The temporaries that a folder held when this process first looked, sorted. */
struct listing {
    char *folder;
    struct dirent **entries;
    int count;
};

static int is_temporary(const struct dirent *entry) {
    return strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0 && strlen(entry->d_name) > OUTPUT_END &&
           strstr(entry->d_name, ".tmp");
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int compare_listings(const void *a, const void *b) {
    return strcmp(((const struct listing *)a)->folder, ((const struct listing *)b)->folder);
}

static const struct listing *listing_of(char *folder) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *listings;
    pthread_mutex_lock(&lock);
    struct listing **known = tfind(&(struct listing){.folder = folder}, &listings, compare_listings);
    struct listing *listing = known ? *known : allocate(1, sizeof *listing);
    if (!known) {
        listing->folder = text_copy(folder);
        listing->count = scandir(folder, &listing->entries, is_temporary, compare_entries);
        tsearch(listing, &listings, compare_listings);
        for (int i = 0; i < listing->count; i++)
            remove_if_stale(folder, listing->entries[i]->d_name, false);
    }
    pthread_mutex_unlock(&lock);
    return listing;
}

void remove_stale_temporaries(const char *path) {
    char *folder = folder_of(path), start[OUTPUT_END + 1];
    snprintf(start, sizeof start, PREFIX "%08" PRIx32, output_hash(path));
    const struct listing *listing = listing_of(folder);
    int first = 0;
    for (int end = listing->count; first < end;) {
        int middle = first + (end - first) / 2;
        if (strcmp(listing->entries[middle]->d_name, start) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (int i = first; i < listing->count && strncmp(listing->entries[i]->d_name, start, OUTPUT_END) == 0;
         i++)
        remove_if_stale(folder, listing->entries[i]->d_name, true);
    free(folder);
}

bool create_folders_for(const char *path, struct failure *failure) {
    char *folder = folder_of(path);
    char *slash = access(folder, F_OK) == 0 ? NULL : strchr(folder + 1, '/');
    bool ok = true;
    for (; ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = mkdir(folder, 0777) == 0 || errno == EEXIST ||
             fail_errno(failure, "cannot create the folder %s", folder);
        *slash = '/';
    }
    free(folder);
    return ok;
}

/* Checks before any computing what would otherwise fail only when the output is published. */
static bool may_become_file(const char *path, struct failure *failure) {
    if (access(path, F_OK) != 0 && errno == ENAMETOOLONG)
        return fail_errno(failure, "cannot create");
    return *basename(path) != '\0' || fail(failure, FAILURE_DATA, "names a folder; name a file");
}

static bool create_empty(const char *name, uint64_t bytes, struct failure *failure) {
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_errno(failure, "cannot create a file in its folder");
    bool ok = ftruncate(descriptor, (off_t)bytes) == 0 ||
              fail_errno(failure, "cannot make a file of %" PRIu64 " bytes", bytes);
    close(descriptor);
    if (!ok)
        unlink(name);
    return ok;
}

char *temporary_create(const char *path, uint64_t bytes, struct failure *failure) {
    static atomic_ulong serial;
    char *folder = folder_of(path);
    char *name = text_format("%s" PREFIX "%08" PRIx32 "-%08" PRIx32 "-%ld-%llu-%lu.tmp", folder,
                             output_hash(path), host_hash(), (long)getpid(), birth_of(getpid()), serial++);
    bool ok = may_become_file(path, failure) && create_folders_for(path, failure);
    free(folder);
    if (ok)
        remove_stale_temporaries(path);
    if (ok && create_empty(name, bytes, failure))
        return name;
    free(name);
    return NULL;
}

/* Looks for `to` and renames, while a lock file keeps other runs from doing the same. The lock is named like
 * a temporary of another host, so one that a killed run left is removed as those are. */
static bool rename_under_lock(const char *from, const char *to, struct failure *failure) {
    enum { RETRY_MS = 10 };
    char *folder = folder_of(to);
    char *lock = text_format("%s" PREFIX "%08" PRIx32 "-lock.tmp", folder, output_hash(to));
    int descriptor;
    while ((descriptor = open(lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0 && errno == EEXIST &&
           keep_going(failure)) {
        remove_if_stale(folder, basename(lock), true);
        poll(NULL, 0, RETRY_MS);
    }
    bool renamed = false;
    if (descriptor >= 0) {
        close(descriptor);
        if (lstat(to, &(struct stat){0}) == 0)
            errno = EEXIST;
        else
            renamed = errno == ENOENT && rename(from, to) == 0;
        int cause = errno;
        unlink(lock);
        errno = cause;
    }
    free(lock);
    free(folder);
    return renamed;
}

/* Lustre and NFS lack RENAME_NOREPLACE, and many file systems in user space also lack links. If this returns
 * false, errno has the cause, unless a signal has left it in `failure`. */
static bool rename_unless_taken(const char *from, const char *to, struct failure *failure) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EEXIST && link(from, to) == 0) {
        unlink(from);
        return true;
    }
    return errno != EEXIST && rename_under_lock(from, to, failure);
}

/* A folder that we may write but not read cannot be synced, nor can one on some file systems. */
static bool sync_folder(const char *path, struct failure *failure) {
    char *folder = folder_of(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (descriptor < 0)
        return errno == EACCES || fail_errno(failure, "cannot sync its folder");
    bool ok = fsync(descriptor) == 0 || errno == EINVAL || fail_errno(failure, "cannot sync its folder");
    close(descriptor);
    return ok;
}

bool temporary_publish(const char *temporary, const char *path, bool replace, struct failure *failure) {
    if (replace ? rename(temporary, path) != 0 : !rename_unless_taken(temporary, path, failure))
        return errno == EEXIST ? fail(failure, FAILURE_DATA, "already exists; give --overwrite to replace it")
                               : fail_errno(failure, "cannot give the finished file its name");
    /* A predecessor that still lived when we began may have died since. */
    remove_stale_temporaries(path);
    return sync_folder(path, failure);
}
