/* A backend as a whole: its memory, and whether it still works. */
#include <stdlib.h>
#include <uv.h>

#include "grid/backend/driver.h"

const char *gm_backend_name(const gm_backend *backend)
{
    return backend->name;
}

const char *gm_backend_device(const gm_backend *backend)
{
    return backend->device;
}

void gm_backend_close(gm_backend *backend)
{
    if (!backend)
        return;
    if (backend->host_memory != backend->memory)
        gm_pool_close(backend->host_memory);
    gm_pool_close(backend->memory);
    gm_budget_close(backend->budget);
    free(backend);
}

gm_budget *gm_backend_budget(const gm_backend *backend)
{
    return backend->budget;
}

gm_pool *gm_backend_pool(const gm_backend *backend)
{
    return backend->memory;
}

uint64_t gm_backend_device_bytes(const gm_backend *backend)
{
    return backend->device_bytes;
}

bool gm_backend_pin(const gm_backend *backend, void *memory, size_t size)
{
    return backend->driver->pin && backend->driver->pin(memory, size);
}

void gm_backend_unpin(const gm_backend *backend, void *memory)
{
    backend->driver->unpin(memory);
}

double gm_backend_longest_call(gm_backend *backend)
{
    uint64_t now = uv_hrtime(), earliest = now;
    pthread_mutex_lock(&backend->mutex);
    for (gm_queue *queue = backend->queues; queue; queue = queue->next) {
        uint64_t since = __atomic_load_n(&queue->busy_since, __ATOMIC_RELAXED);
        earliest = since ? GM_MIN(earliest, since) : earliest;
    }
    pthread_mutex_unlock(&backend->mutex);
    return (double)(now - earliest) / 1e9;
}

bool gm_backend_is_suspect(gm_backend *backend)
{
    return __atomic_load_n(&backend->suspect, __ATOMIC_RELAXED);
}

void gm_backend_clear_suspicion(gm_backend *backend)
{
    __atomic_store_n(&backend->suspect, false, __ATOMIC_RELAXED);
}

void gm_backend_condemn(gm_backend *backend, const gm_error *cause)
{
    pthread_mutex_lock(&backend->mutex);
    if (!backend->fault.status)
        gm_fail(&backend->fault, GM_UNAVAILABLE,
                "the %s backend has failed, and the daemon must restart: %.600s", backend->name,
                cause->detail);
    pthread_mutex_unlock(&backend->mutex);
}

bool gm_backend_check(gm_backend *backend, gm_error *err)
{
    pthread_mutex_lock(&backend->mutex);
    bool sound = !backend->fault.status;
    if (!sound)
        *err = backend->fault;
    pthread_mutex_unlock(&backend->mutex);
    return sound;
}
