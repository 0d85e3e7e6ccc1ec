#include "engine/store/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define EXTENSION ".sqlite"

bool gm_check_map_name(const char *name, gm_error *err)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return (length && length <= GM_LONGEST_MAP_NAME && !name[length] && name[0] != '.') ||
           gm_fail(err, GM_BAD_INPUT,
                   "'%.120s' cannot name a map: use up to %d ASCII letters, digits, '_', '-' and '.', with "
                   "no '.' first",
                   name, GM_LONGEST_MAP_NAME);
}

/* A new directory survives a power cut only once its parent is synced. */
static void make_directory(const char *path)
{
    char parent[PATH_MAX + 4];
    if (mkdir(path, 0750) != 0)
        return;
    snprintf(parent, sizeof parent, "%s/..", path);
    int handle = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle >= 0) {
        fsync(handle);
        close(handle);
    }
}

bool gm_state_dir_open(gm_state_dir *dir, const char *path, gm_error *err)
{
    char partial[PATH_MAX];
    dir->handle = -1;
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(partial, sizeof partial, "%.*s", (int)(end - path), path);
        make_directory(partial);
    }
    if (realpath(path, partial))
        dir->handle = open(partial, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir->handle < 0)
        return gm_fail(err, GM_INTERNAL, "cannot make or open the state directory %s: %s", path,
                       strerror(errno));
    if (strlen(partial) >= sizeof dir->path)
        return gm_fail(err, GM_INTERNAL, "the path of the state directory is too long");
    memcpy(dir->path, partial, strlen(partial) + 1);
    if (flock(dir->handle, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return gm_fail(err, GM_CONFLICT,
                       "the state directory %s is in use by another gridmapd; give each its own", path);
    return gm_fail(err, GM_INTERNAL, "cannot lock the state directory %s: %s", path, strerror(errno));
}

void gm_state_dir_close(gm_state_dir *dir)
{
    if (dir->handle >= 0)
        close(dir->handle);
    dir->handle = -1;
}

void gm_state_dir_file(const gm_state_dir *dir, const char *name, const char *suffix, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%.*s" EXTENSION "%.16s", dir->path, GM_LONGEST_MAP_NAME, name, suffix);
}

bool gm_state_dir_each_map(const gm_state_dir *dir,
                           bool (*visit)(void *context, const char *name, gm_error *err), void *context,
                           gm_error *err)
{
    struct dirent **entries;
    int count = scandir(dir->path, &entries, NULL, alphasort);
    if (count < 0)
        return gm_fail(err, GM_INTERNAL, "cannot list the state directory %s: %s", dir->path,
                       strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *name = entries[i]->d_name, *dot = strrchr(name, '.');
        gm_error not_ours;
        if (ok && dot && strcmp(dot, EXTENSION) == 0) {
            *dot = 0;
            ok = !gm_check_map_name(name, &not_ours) || visit(context, name, err);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool remove_file(const gm_state_dir *dir, const char *name, const char *suffix)
{
    char path[PATH_MAX];
    gm_state_dir_file(dir, name, suffix, path);
    return unlink(path) == 0 || errno == ENOENT;
}

static bool remove_companions(const gm_state_dir *dir, const char *name)
{
    return remove_file(dir, name, "-wal") && remove_file(dir, name, "-shm") && remove_file(dir, name, ".new");
}

static bool write_at(int handle, const char *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t part = 0;
         done < size && (part = pwrite(handle, bytes + done, size - done, (off_t)(offset + done))) > 0;)
        done += (size_t)part;
    return done == size;
}

static bool write_file(const char *path, const char *bytes, size_t size)
{
    int handle = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    if (handle < 0)
        return false;
    bool ok = write_at(handle, bytes, size, 0) && fsync(handle) == 0;
    int cause = errno;
    close(handle);
    errno = cause;
    return ok;
}

bool gm_state_dir_create(const gm_state_dir *dir, const char *name, const void *bytes, size_t size,
                         gm_error *err)
{
    char path[PATH_MAX], draft[PATH_MAX];
    gm_state_dir_file(dir, name, "", path);
    gm_state_dir_file(dir, name, ".new", draft);
    struct stat there;
    if (lstat(path, &there) == 0)
        return gm_fail(err, GM_CONFLICT,
                       "%s" EXTENSION " has come into the state directory; restart to load it", name);
    /* The log of a deleted map must be gone for good before a file of its name is back. */
    bool placed = remove_companions(dir, name) && fsync(dir->handle) == 0 && write_file(draft, bytes, size) &&
                  rename(draft, path) == 0;
    if (placed && fsync(dir->handle) == 0)
        return true;
    gm_fail(err, GM_NO_SPACE,
            "cannot create the map's file: %s; free some space, or make the state directory writable",
            strerror(errno));
    unlink(placed ? path : draft);
    return false;
}

bool gm_state_dir_remove(const gm_state_dir *dir, const char *name, bool *gone, gm_error *err)
{
    /* The log goes only once the file is gone for good: without it, the file is an older map. */
    *gone = remove_file(dir, name, "");
    return (*gone && fsync(dir->handle) == 0 && remove_companions(dir, name)) ||
           gm_fail(err, GM_NO_SPACE, "cannot remove the map's file%s: %s", *gone ? " for good" : "",
                   strerror(errno));
}

bool gm_state_dir_spool(const gm_state_dir *dir, int *handle, uint64_t *spooled, const void *bytes,
                        size_t size, gm_error *err)
{
    const uint64_t kept_for_maps = 32 << 20;
    /* A map's file will take as much again. */
    struct statvfs disk;
    if (fstatvfs(dir->handle, &disk) == 0 &&
        disk.f_bavail * disk.f_frsize < *spooled + 2 * size + kept_for_maps)
        return gm_fail(err, GM_NO_SPACE,
                       "a merge needs twice the state's size on the disk, which has less; free some");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.spool-XXXXXX", dir->path);
    if (!*spooled && (*handle = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    if (*handle >= 0 && write_at(*handle, bytes, size, *spooled)) {
        *spooled += size;
        return true;
    }
    gm_fail(err, GM_NO_SPACE, "cannot keep the state in the state directory: %s", strerror(errno));
    if (!*spooled && *handle >= 0)
        close(*handle);
    return false;
}
