#include "proto/in/laz.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/in/laszip.h"

enum {
    BLOCK_SIZE = 1 << 16,
    SILENCE_MS = 20000,
    GLANCE_MS = 20, /* Between looks at whether the request is cancelled. */
    FAULT_SIZE = 200,
    CHILD_MEMORY = 32 << 20, /* What LASzip needs for a sound file... */
    SPARE_MEMORY = 1 << 30,  /* ...and what a damaged one may make it ask for. */
};

struct gm_laz {
    const gm_laszip *laszip;
    int file;
    uint64_t size;
    gm_claim memory;
    char *fault; /* LASzip's words, in memory that the child shares. */
    unsigned format;
    uint32_t stride;
    uint64_t points;
    uint8_t block[BLOCK_SIZE];
};

static bool fail_system(const char *what, gm_error *err)
{
    return gm_fail(err, GM_UNAVAILABLE, "cannot %s for a LAZ file: %s; try again, or send LAS", what,
                   strerror(errno));
}

gm_laz *gm_laz_open(gm_error *err)
{
    const gm_laszip *laszip = gm_laszip_load(err);
    if (!laszip)
        return NULL;
    gm_laz *laz = calloc(1, sizeof *laz);
    if (laz) {
        laz->laszip = laszip;
        laz->file = memfd_create("laz", MFD_CLOEXEC);
        laz->fault = mmap(NULL, FAULT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (laz->file >= 0 && laz->fault != MAP_FAILED)
            return laz;
    }
    fail_system("make room", err);
    gm_laz_close(laz);
    return NULL;
}

void gm_laz_close(gm_laz *laz)
{
    if (!laz)
        return;
    if (laz->file >= 0)
        close(laz->file);
    if (laz->fault != MAP_FAILED)
        munmap(laz->fault, FAULT_SIZE);
    gm_claim_drop(&laz->memory);
    free(laz);
}

static bool write_all(int file, gm_cursor bytes)
{
    while (bytes.at < bytes.end) {
        ssize_t size = write(file, bytes.at, gm_left(&bytes));
        if (size < 0 && errno != EINTR)
            return false;
        bytes.at += GM_MAX(size, 0);
    }
    return true;
}

bool gm_laz_keep(gm_laz *laz, gm_cursor bytes, gm_error *err)
{
    gm_skip_to(&bytes, laz->size);
    laz->size = bytes.end_offset;
    return gm_claim_raise(&laz->memory, CHILD_MEMORY + laz->size, err) &&
           (write_all(laz->file, bytes) || fail_system("make room", err));
}

/* laz-rs, and so laspy, gives wave packets a version 2 that LASzip refuses, but codes them as version 1. */
bool gm_laz_mend_items(gm_laz *laz, gm_cursor record, gm_error *err)
{
    enum { ITEMS_AT = 34, ITEM_SIZE = 6, VERSION_AT = 4, WAVE_PACKET = 9 };
    for (size_t at = ITEMS_AT; at + ITEM_SIZE <= gm_left(&record); at += ITEM_SIZE)
        if (gm_peek(&record, at, 2) == WAVE_PACKET && gm_peek(&record, at + VERSION_AT, 2) == 2 &&
            pwrite(laz->file, "\1", 1, (off_t)(gm_offset(&record) + at + VERSION_AT)) != 1)
            return fail_system("make room", err);
    return true;
}

/* The daemon's address space is inherited, and CUDA's is vast, so the limit is set above what is in use. */
static void limit_memory(uint64_t more)
{
    char pages[32] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    if (file < 0 || read(file, pages, sizeof pages - 1) <= 0)
        return;
    rlim_t most = strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + more;
    setrlimit(RLIMIT_AS, &(struct rlimit){most, most});
}

/* If memory runs out after all, the kernel ends the child, not the daemon. */
static bool volunteer_to_die(void)
{
    int file = open("/proc/self/oom_score_adj", O_WRONLY);
    return file >= 0 && write(file, "1000", 4) == 4;
}

/* Leaves the child with the file as its input and the pipe as its output, and none of the daemon's sockets.
 */
static bool isolate(const gm_laz *laz, int pipe_end)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    int file = fcntl(laz->file, F_DUPFD, 3), output = fcntl(pipe_end, F_DUPFD, 3);
    if (dup2(file, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0)
        return false;
    closefrom(STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    limit_memory(SPARE_MEMORY + 2 * laz->size);
    volunteer_to_die();
    return true;
}

static bool send_points(gm_laz *laz, void *reader)
{
    const gm_laszip *laszip = laz->laszip;
    gm_laszip_point *point;
    int32_t is_compressed;
    if (laszip->open_reader(reader, "/proc/self/fd/0", &is_compressed) ||
        laszip->get_point_pointer(reader, &point))
        return false;
    for (uint64_t left = laz->points; left;) {
        uint8_t *end = laz->block;
        for (; left && laz->stride <= laz->block + BLOCK_SIZE - end; left--, end += laz->stride) {
            if (laszip->read_point(reader))
                return false;
            gm_laszip_pack(point, laz->format, end, laz->stride);
        }
        if (!write_all(STDOUT_FILENO, gm_span(laz->block, end)))
            return false;
    }
    return true;
}

static _Noreturn void run_child(gm_laz *laz, int pipe_end)
{
    void *reader;
    char *fault = NULL;
    if (isolate(laz, pipe_end) && laz->laszip->create(&reader) == 0 && !send_points(laz, reader) &&
        laz->laszip->get_error(reader, &fault) == 0 && fault)
        snprintf(laz->fault, FAULT_SIZE, "%s", fault);
    _exit(0);
}

/* Sets *ended if the child was gone before it had sent them all. */
static bool receive_points(gm_laz *laz, int pipe_end, gm_source *source, bool *ended, gm_error *err)
{
    uint64_t received = 0;
    while (received / laz->stride < laz->points) {
        int ready = 0;
        for (int waited = 0; ready == 0 && waited < SILENCE_MS; waited += GLANCE_MS) {
            if (!gm_may_go_on(err))
                return false;
            ready = poll(&(struct pollfd){.fd = pipe_end, .events = POLLIN}, 1, GLANCE_MS);
        }
        ssize_t size = ready > 0 ? read(pipe_end, laz->block, BLOCK_SIZE) : ready;
        if (size < 0 && errno == EINTR)
            continue;
        *ended = ready > 0 && size == 0;
        if (size <= 0)
            return gm_fail(err, GM_BAD_INPUT,
                           "the compressed points (LAZ) are damaged or cut off after %" PRIu64 " of %" PRIu64
                           ", in a file of %" PRIu64 " bytes (%.*s); send the whole file, or copy it again",
                           received / laz->stride, laz->points, laz->size, FAULT_SIZE,
                           laz->fault[0] ? laz->fault : "LASzip gave up");
        received += (uint64_t)size;
        if (!gm_source_expand(source, (uint64_t)size, err) ||
            !gm_source_write(source, laz->block, (size_t)size, err))
            return false;
    }
    return true;
}

bool gm_laz_expand(gm_laz *laz, gm_source *source, unsigned format, uint64_t points, gm_error *err)
{
    laz->format = format;
    laz->stride = source->layout.stride;
    laz->points = points;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_system("open a pipe", err);
    pid_t child = fork();
    if (child == 0)
        run_child(laz, ends[1]);
    bool received = child > 0 || fail_system("start a process", err);
    close(ends[1]);
    if (child > 0) {
        bool ended = false;
        int status = 0;
        received = receive_points(laz, ends[0], source, &ended, err);
        kill(child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
        /* Damage makes LASzip give up or crash. Only the system kills it, when memory runs out. */
        if (ended && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
            gm_fail(err, GM_UNAVAILABLE,
                    "the process that expands LAZ was killed, most likely for lack of memory; try again, or "
                    "send LAS. If this happens to one file only, it may be damaged");
    }
    close(ends[0]);
    return received;
}
