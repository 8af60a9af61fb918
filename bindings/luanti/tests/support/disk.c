/* For LD_PRELOAD: makes one folder's disk hang or be full, for one process.
 *
 * DISK_FOLDER is that folder. The link DISK_CONTROL/disk-state points to "frozen", "full" or anything else. For each
 * call that has hung, DISK_CONTROL/disk-calls gets a line with the call, its milliseconds and its thread's name. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static bool link_starts_with(const char *link, const char *start) {
    char target[PATH_MAX];
    ssize_t size = readlink(link, target, sizeof target);
    return size >= (ssize_t)strlen(start) && !memcmp(target, start, strlen(start));
}

static bool disk_is(const char *state) {
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%s/disk-state", getenv("DISK_CONTROL"));
    return link_starts_with(link, state);
}

static bool has_path(const char *path) {
    const char *folder = getenv("DISK_FOLDER");
    return !strncmp(path, folder, strlen(folder));
}

static bool has_file(int file) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return link_starts_with(link, getenv("DISK_FOLDER"));
}

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void wait_for_thaw(const char *call, bool is_on_disk) {
    if (!is_on_disk || !disk_is("frozen")) {
        return;
    }
    long start = milliseconds();
    while (disk_is("frozen")) {
        usleep(10000);
    }
    char path[PATH_MAX], thread[16];
    snprintf(path, sizeof path, "%s/disk-calls", getenv("DISK_CONTROL"));
    prctl(PR_GET_NAME, thread);
    int log = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s %ld %s\n", call, milliseconds() - start, thread);
    close(log);
}

#define HANGS(type, name, parameters, arguments, is_on_disk)                                                           \
    type name parameters {                                                                                             \
        wait_for_thaw(#name, is_on_disk);                                                                              \
        return REAL(name) arguments;                                                                                   \
    }

#define HANGS_OR_FILLS(name, parameters, arguments)                                                                    \
    ssize_t name parameters {                                                                                          \
        bool is_on_disk = has_file(file);                                                                              \
        wait_for_thaw(#name, is_on_disk);                                                                              \
        if (is_on_disk && disk_is("full")) {                                                                           \
            errno = ENOSPC;                                                                                            \
            return -1;                                                                                                 \
        }                                                                                                              \
        return REAL(name) arguments;                                                                                   \
    }

HANGS_OR_FILLS(write, (int file, const void *data, size_t size), (file, data, size))
HANGS_OR_FILLS(writev, (int file, const struct iovec *parts, int count), (file, parts, count))
HANGS_OR_FILLS(pwrite64, (int file, const void *data, size_t size, off64_t offset), (file, data, size, offset))
HANGS(int, fsync, (int file), (file), has_file(file))
HANGS(int, fdatasync, (int file), (file), has_file(file))
HANGS(int, rename, (const char *from, const char *to), (from, to), has_path(to))
HANGS(int, unlink, (const char *path), (path), has_path(path))
HANGS(int, mkdir, (const char *path, mode_t mode), (path, mode), has_path(path))
HANGS(DIR *, opendir, (const char *path), (path), has_path(path))
HANGS(FILE *, fopen64, (const char *path, const char *mode), (path, mode), has_path(path))

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    wait_for_thaw("open64", has_path(path));
    return REAL(open64)(path, flags, mode);
}
