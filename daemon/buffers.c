#include "daemon/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uv.h>

#include "grid/backend/lending.h"

enum { BUDGET_SHARE = 4, PAGE = 4096 };

typedef struct entry {
    gm_shared shared;
    atomic_uint holders;
    int lease; /* The reading end of a pipe, which hangs up when the client lets go. */
    size_t footprint;
    bool claimed, pinned; /* Of host memory. */
    gm_loan loan;
    struct entry *next;
} entry;

struct gm_buffers {
    gm_backend *backend;
    int leases, stop; /* An epoll, and an event in it. */
    /* Unpinning waits for the GPU, so it cannot be the main loop's job. */
    uv_thread_t reaper;
    pthread_mutex_t mutex;
    entry *leased;
    gm_buffer_usage usage[GM_MEMORY_KINDS];
};

static bool fail_system(gm_error *err)
{
    return gm_fail(err, GM_UNAVAILABLE, "cannot make shared memory: %s", strerror(errno));
}

gm_buffer_usage gm_buffers_usage(gm_buffers *buffers, gm_memory_kind kind)
{
    pthread_mutex_lock(&buffers->mutex);
    gm_buffer_usage usage = buffers->usage[kind];
    pthread_mutex_unlock(&buffers->mutex);
    usage.limit = gm_budget_of(gm_backend_budget(buffers->backend), kind).limit / BUDGET_SHARE;
    return usage;
}

static void destroy(gm_buffers *buffers, entry *item)
{
    if (item->pinned)
        gm_backend_unpin(buffers->backend, item->shared.bytes);
    gm_backend_end_loan(buffers->backend, &item->loan);
    if (item->shared.bytes && item->shared.kind == GM_HOST_MEMORY)
        munmap(item->shared.bytes, item->footprint);
    if (item->claimed)
        gm_budget_release(gm_backend_budget(buffers->backend), GM_HOST_MEMORY, item->footprint);
    if (item->lease >= 0)
        close(item->lease);
    pthread_mutex_lock(&buffers->mutex);
    buffers->usage[item->shared.kind].count--;
    buffers->usage[item->shared.kind].bytes -= item->footprint;
    pthread_mutex_unlock(&buffers->mutex);
    free(item);
}

void gm_buffers_release(gm_buffers *buffers, const gm_shared *shared)
{
    entry *item = (entry *)shared;
    if (item && --item->holders == 0)
        destroy(buffers, item);
}

static void end_lease(gm_buffers *buffers, entry *item)
{
    pthread_mutex_lock(&buffers->mutex);
    epoll_ctl(buffers->leases, EPOLL_CTL_DEL, item->lease, NULL);
    entry **link = &buffers->leased;
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    pthread_mutex_unlock(&buffers->mutex);
    gm_buffers_release(buffers, &item->shared);
}

static void reap(void *context)
{
    gm_buffers *buffers = context;
    for (struct epoll_event event;;) {
        if (epoll_wait(buffers->leases, &event, 1, -1) != 1)
            continue;
        if (!event.data.ptr)
            return;
        end_lease(buffers, event.data.ptr);
    }
}

static bool count_in(gm_buffers *buffers, gm_memory_kind kind, size_t size, gm_error *err)
{
    uint64_t limit = gm_buffers_usage(buffers, kind).limit;
    gm_buffer_usage *all = buffers->usage;
    pthread_mutex_lock(&buffers->mutex);
    bool fits = all[GM_HOST_MEMORY].count + all[GM_DEVICE_MEMORY].count < GM_MAX_BUFFERS &&
                all[kind].bytes + size <= limit;
    all[kind].count += fits;
    all[kind].bytes += fits ? size : 0;
    pthread_mutex_unlock(&buffers->mutex);
    return fits ||
           gm_fail(err, size > limit ? GM_TOO_LARGE : GM_UNAVAILABLE,
                   "shared memory is limited to %d buffers and %ju MiB, a quarter of %s; close "
                   "some, send the points over the socket, or raise %s",
                   GM_MAX_BUFFERS, (uintmax_t)(limit >> 20), gm_budget_key(kind), gm_budget_key(kind));
}

static bool name(gm_shared *shared, gm_error *err)
{
    uint64_t random[2];
    if (uv_random(NULL, NULL, random, sizeof random, 0, NULL))
        return gm_fail(err, GM_UNAVAILABLE, "the kernel gave no random bytes");
    snprintf(shared->id, sizeof shared->id, "%016jx%016jx", (uintmax_t)random[0], (uintmax_t)random[1]);
    return true;
}

static bool map_memory(const gm_buffers *buffers, entry *item, int *file, gm_error *err)
{
    item->claimed =
        gm_budget_claim(gm_backend_budget(buffers->backend), GM_HOST_MEMORY, item->footprint, err);
    if (!item->claimed)
        return false;
    *file = memfd_create("gridmapd", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*file < 0 || fallocate(*file, 0, 0, (off_t)item->footprint) ||
        fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
        return fail_system(err);
    void *bytes = mmap(NULL, item->footprint, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, *file, 0);
    if (bytes == MAP_FAILED)
        return fail_system(err);
    madvise(bytes, item->footprint, MADV_DONTFORK);
    item->shared.bytes = bytes;
    /* Where it cannot be pinned, copies are slower and still right. */
    item->pinned = gm_backend_pin(buffers->backend, bytes, item->footprint);
    return true;
}

static bool borrow_from_device(const gm_buffers *buffers, entry *item, int *file, gm_error *err)
{
    if (!gm_backend_lend(buffers->backend, item->footprint, &item->loan, file, err))
        return false;
    item->shared.bytes = item->loan.memory;
    item->shared.size = item->footprint; /* A client can only map it whole. */
    return true;
}

static bool lease(gm_buffers *buffers, entry *item, int *theirs, gm_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_system(err);
    item->lease = ends[0];
    *theirs = ends[1];
    pthread_mutex_lock(&buffers->mutex);
    bool watched =
        epoll_ctl(buffers->leases, EPOLL_CTL_ADD, item->lease, &(struct epoll_event){.data.ptr = item}) == 0;
    if (watched) {
        item->holders++;
        item->next = buffers->leased;
        buffers->leased = item;
    }
    pthread_mutex_unlock(&buffers->mutex);
    return watched || fail_system(err);
}

const gm_shared *gm_buffers_make(gm_buffers *buffers, gm_memory_kind kind, size_t size, int descriptors[2],
                                 gm_error *err)
{
    size_t granule = kind == GM_HOST_MEMORY ? PAGE : gm_backend_lender(buffers->backend)->granule;
    size_t footprint = gm_divide_up(size, granule) * granule;
    entry *item = calloc(1, sizeof *item);
    if (!item) {
        gm_out_of_memory(err);
        return NULL;
    }
    if (!count_in(buffers, kind, footprint, err)) {
        free(item);
        return NULL;
    }
    item->shared.kind = kind;
    item->shared.size = size;
    item->footprint = footprint;
    item->holders = 1;
    item->lease = descriptors[0] = descriptors[1] = -1;
    if (name(&item->shared, err) &&
        (kind == GM_HOST_MEMORY ? map_memory : borrow_from_device)(buffers, item, &descriptors[0], err) &&
        lease(buffers, item, &descriptors[1], err))
        return &item->shared;
    for (int i = 0; i < 2; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    destroy(buffers, item);
    return NULL;
}

static bool is_named(const entry *item, const char *id)
{
    volatile unsigned difference = 0;
    for (size_t i = 0; i < GM_BUFFER_ID_LENGTH; i++)
        difference |= (unsigned char)(item->shared.id[i] ^ id[i]);
    return difference == 0;
}

const gm_shared *gm_buffers_find(gm_buffers *buffers, const char *id, gm_error *err)
{
    pthread_mutex_lock(&buffers->mutex);
    entry *item = strlen(id) == GM_BUFFER_ID_LENGTH ? buffers->leased : NULL;
    while (item && !is_named(item, id))
        item = item->next;
    if (item)
        item->holders++;
    pthread_mutex_unlock(&buffers->mutex);
    if (!item)
        gm_fail(
            err, GM_GONE,
            "there is no such buffer: its lease was closed, or the daemon has restarted; make another with "
            "POST /v1/buffers");
    return item ? &item->shared : NULL;
}

gm_buffers *gm_buffers_open(gm_backend *backend, gm_error *err)
{
    gm_buffers *buffers = malloc(sizeof *buffers);
    if (!buffers) {
        gm_out_of_memory(err);
        return NULL;
    }
    *buffers = (gm_buffers){.backend = backend,
                            .leases = epoll_create1(EPOLL_CLOEXEC),
                            .stop = eventfd(0, EFD_CLOEXEC),
                            .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (epoll_ctl(buffers->leases, EPOLL_CTL_ADD, buffers->stop, &(struct epoll_event){.events = EPOLLIN}) ==
            0 &&
        uv_thread_create(&buffers->reaper, reap, buffers) == 0)
        return buffers;
    fail_system(err);
    close(buffers->leases);
    close(buffers->stop);
    free(buffers);
    return NULL;
}

void gm_buffers_close(gm_buffers *buffers)
{
    if (!buffers)
        return;
    eventfd_write(buffers->stop, 1);
    uv_thread_join(&buffers->reaper);
    for (entry *next, *item = buffers->leased; item; item = next) {
        next = item->next;
        gm_buffers_release(buffers, &item->shared);
    }
    close(buffers->leases);
    close(buffers->stop);
    free(buffers);
}
