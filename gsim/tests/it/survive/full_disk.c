/* Preloaded, makes the folder $DISK a disk of $DISK_BYTES: a write to a file in it is cut short once
 * its files reach that size, and then fails with ENOSPC. Mounting a real one would need root. */

#define _GNU_SOURCE
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread long used;

static int add_size(const char *path, const struct stat *file, int kind) {
    if (kind == FTW_F)
        used += file->st_size;
    return 0;
}

static int is_on_disk(int file, const char *disk) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strncmp(path, disk, strlen(disk)) == 0;
}

ssize_t write(int file, const void *bytes, size_t count) {
    const char *disk = getenv("DISK");
    if (disk && count > 0 && is_on_disk(file, disk)) {
        used = 0;
        ftw(disk, add_size, 8);
        long room = atol(getenv("DISK_BYTES")) - used;
        if (room <= 0) {
            errno = ENOSPC;
            return -1;
        }
        if (count > room)
            count = room;
    }
    return syscall(SYS_write, file, bytes, count);
}
