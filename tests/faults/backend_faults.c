/* Breaks the backend at its next operation. The GPU really faults or hangs; the CPU acts as if. */
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/backend.h"
#include "gpu/backend.h"
#include "tests/faults/injected.h"

static const gm_driver *sound;
static gm_driver faulty;
static _Atomic bool broken;

static void run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    int64_t fault = injected->backend_fault;
    sound->run(queue, op, arguments, width, height);
    if (fault != FAULT_STICKY && fault != FAULT_HANG)
        return;
#ifdef GM_HAS_GPU
    if (strcmp(queue->backend->name, "gpu") == 0) {
        gpu_misbehave(queue, fault);
        return;
    }
#endif
    if (fault == FAULT_HANG)
        sleep(60);
    broken = true;
}

static void wait_for_queue(gm_queue *queue)
{
    sound->wait(queue);
    if (broken)
        gm_fail(&queue->error, GM_INTERNAL, "an injected illegal memory access");
}

static gm_backend *tamper_with(gm_backend *backend)
{
    if (backend) {
        faulty = *(sound = backend->driver);
        faulty.run = run;
        faulty.wait = wait_for_queue;
        backend->driver = &faulty;
    }
    return backend;
}

/* No machine has this much, so the real allocator fails in its real way, and starves nobody else. */
static size_t inflated(size_t size)
{
    return injected && injected->backend_fault == FAULT_NO_MEMORY ? (size_t)1 << 56 : size;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names. */
__typeof__(gm_cpu_open) __real_gm_cpu_open, __wrap_gm_cpu_open;
__typeof__(gm_gpu_open) __real_gm_gpu_open, __wrap_gm_gpu_open;
__typeof__(mmap) __real_mmap, __wrap_mmap;

gm_backend *__wrap_gm_cpu_open(gm_workers *workers, gm_error *err)
{
    return tamper_with(__real_gm_cpu_open(workers, err));
}

gm_backend *__wrap_gm_gpu_open(gm_error *err)
{
    return tamper_with(__real_gm_gpu_open(err));
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    return __real_mmap(at, inflated(size), protection, flags, file, offset);
}

#ifdef GM_HAS_GPU
int __real_cudaMalloc(void **memory, size_t size);
int __wrap_cudaMalloc(void **memory, size_t size);
int __wrap_cudaMalloc(void **memory, size_t size)
{
    return __real_cudaMalloc(memory, inflated(size));
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
