#include "gpu/memory.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, WORTH_TRIMMING = 16 << 20, LARGEST_POOLED = 64 << 20 };

/* The driver's own pool grows in large steps, and frees without waiting for the device. It is the process's,
 * as the device is. */
static struct {
    cudaMemPool_t pool;
    cudaStream_t stream; /* NULL if the device has no such pool. */
    atomic_size_t freed;
} driver;

/* A failure is also left as the thread's last error, where the next launch would find it. */
static bool succeeded(cudaError_t status)
{
    if (status != cudaSuccess)
        cudaGetLastError();
    return status == cudaSuccess;
}

static void find_pool(void)
{
    if (succeeded(cudaDeviceGetDefaultMemPool(&driver.pool, 0)) &&
        succeeded(
            cudaMemPoolSetAttribute(driver.pool, cudaMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX})))
        succeeded(cudaStreamCreateWithFlags(&driver.stream, cudaStreamNonBlocking));
}

/* On its way to refusing a huge block, the pool would take all of the GPU from other processes. */
static bool is_pooled(size_t size)
{
    return driver.stream && size <= LARGEST_POOLED;
}

static void trim(void)
{
    driver.freed = 0;
    succeeded(cudaStreamSynchronize(driver.stream));
    succeeded(cudaMemPoolTrimTo(driver.pool, 0));
}

static void *obtain_device(size_t size)
{
    void *memory = NULL;
    bool ok = is_pooled(size) ? succeeded(cudaMallocAsync(&memory, size, driver.stream)) &&
                                    succeeded(cudaStreamSynchronize(driver.stream))
                              : succeeded(cudaMalloc(&memory, size));
    if (!ok && driver.stream)
        trim();
    return ok ? memory : NULL;
}

static void release_device(void *memory, size_t size)
{
    succeeded(is_pooled(size) ? cudaFreeAsync(memory, driver.stream) : cudaFree(memory));
    if (is_pooled(size) && atomic_fetch_add(&driver.freed, size) + size >= WORTH_TRIMMING)
        trim();
}

gm_memory_source gpu_device_memory(size_t idle_limit)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_pool);
    return (gm_memory_source){obtain_device, release_device, GM_DEVICE_MEMORY, .idle_limit = idle_limit};
}

bool gpu_pin(void *memory, size_t size)
{
    return succeeded(cudaHostRegister(memory, size, cudaHostRegisterDefault));
}

void gpu_unpin(void *memory)
{
    succeeded(cudaHostUnregister(memory));
}

/* Its pages are faulted in here, where no other thread waits for that. */
static void *obtain_registered(size_t size)
{
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        memory[at] = 0;
    if (gpu_pin(memory, size))
        return memory;
    munmap(memory, size);
    return NULL;
}

static void release_registered(void *memory, size_t size)
{
    gpu_unpin(memory);
    munmap(memory, size);
}

static void *obtain_pinned(size_t size)
{
    void *memory = NULL;
    return succeeded(cudaMallocHost(&memory, size)) ? memory : NULL;
}

static void release_pinned(void *memory, GM_UNUSED size_t size)
{
    succeeded(cudaFreeHost(memory));
}

/* Kernels reach this memory by the host's addresses, which on some devices only the driver's own allows. */
gm_memory_source gpu_pinned_memory(size_t idle_limit)
{
    int has_same_addresses = 0;
    succeeded(cudaDeviceGetAttribute(&has_same_addresses, cudaDevAttrCanUseHostPointerForRegisteredMem, 0));
    void *trial = has_same_addresses ? obtain_registered(PAGE_BYTES) : NULL;
    if (!trial)
        return (gm_memory_source){obtain_pinned, release_pinned, .idle_limit = idle_limit};
    release_registered(trial, PAGE_BYTES);
    return (gm_memory_source){obtain_registered, release_registered, .idle_limit = idle_limit};
}
