/* A library for LD_PRELOAD that fails writes and syncs of the files under $FAULT_DIR.
 *
 * $FAULT_PLAN names a file of four 64-bit words, shared with the test: the calls so far, the first and
 * last to fail, and whether the process is killed there. A failing write is cut short first, and a failing
 * sync leaves what was written, as on a real disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    atomic_llong calls, first, last, kills;
} * plan;
static const char *directory;

__attribute__((constructor)) static void read_plan(void)
{
    const char *path = getenv("FAULT_PLAN");
    directory = getenv("FAULT_DIR");
    int handle = path && directory ? open(path, O_RDWR | O_CLOEXEC) : -1;
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, handle, 0);
    if (plan == MAP_FAILED)
        abort();
    close(handle);
}

static bool is_due(int handle)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    if (readlink(link, path, sizeof path - 1) < 0 || strncmp(path, directory, strlen(directory)) != 0)
        return false;
    long long call = ++plan->calls;
    return call >= plan->first && call <= plan->last;
}

static int fail(int cause)
{
    if (plan->kills)
        raise(SIGKILL);
    errno = cause;
    return -1;
}

static ssize_t write_at(int handle, const void *bytes, size_t size, off_t offset)
{
    if (!is_due(handle))
        return syscall(SYS_pwrite64, handle, bytes, size, offset);
    syscall(SYS_pwrite64, handle, bytes, size / 2, offset);
    return fail(ENOSPC);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved. */
ssize_t pwrite(int handle, const void *bytes, size_t size, off_t offset)
{
    return write_at(handle, bytes, size, offset);
}

ssize_t pwrite64(int handle, const void *bytes, size_t size, off64_t offset)
{
    return write_at(handle, bytes, size, offset);
}

int fsync(int handle)
{
    return is_due(handle) ? fail(EIO) : (int)syscall(SYS_fsync, handle);
}

int fdatasync(int handle)
{
    return is_due(handle) ? fail(EIO) : (int)syscall(SYS_fdatasync, handle);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
