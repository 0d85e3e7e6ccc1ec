/* The device and its streams. The kernels are in the .cu files. */
#include "gpu/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/lending.h"
#include "gpu/memory.h"
#include "gpu/queue.h"

enum {
    CHUNK_BYTES = 4 << 20,
    LANDING_BYTES = 8 << 20,
    SPARE_HANDLES = 64,
    FIRST_HANDLES = 16,
    IDLE_SHARE = 8,
    PINNED_IDLE_LIMIT = 1 << 30
};

typedef struct {
    gm_backend base;
    unsigned processors;
    /* Ordinary and urgent ones, under the base's mutex. They end with the process. */
    gpu_handles spare[2][SPARE_HANDLES];
    size_t spare_count[2];
} gpu_backend;

bool gpu_check(gm_queue *queue, cudaError_t status, const char *doing)
{
    if (status != cudaSuccess)
        cudaGetLastError();
    if (status != cudaSuccess && gm_queue_ok(queue))
        gm_fail(&queue->error, status == cudaErrorMemoryAllocation ? GM_UNAVAILABLE : GM_INTERNAL,
                "the GPU failed while %s: %s", doing, cudaGetErrorString(status));
    return gm_queue_ok(queue);
}

static void make_event(gm_queue *queue, cudaEvent_t *event)
{
    gpu_check(queue, cudaEventCreateWithFlags(event, cudaEventDisableTiming), "making an event");
}

static void make_handles(gm_queue *queue, gpu_handles *handles, bool is_urgent)
{
    int priority = is_urgent ? -1 : 0; /* The lower goes first. */
    gpu_check(queue, cudaStreamCreateWithPriority(&handles->stream, cudaStreamNonBlocking, priority),
              "opening a stream");
    gpu_check(queue, cudaStreamCreateWithFlags(&handles->copier, cudaStreamNonBlocking), "opening a stream");
    if (!(handles->batch = gpu_batch_open(handles->stream)) && gm_queue_ok(queue))
        gm_out_of_memory(&queue->error);
    make_event(queue, &handles->arrived);
    for (int i = 0; i < GPU_CHUNKS; i++) {
        make_event(queue, &handles->copied[i]);
        make_event(queue, &handles->used[i]);
    }
}

static void destroy_event(cudaEvent_t event)
{
    if (event)
        cudaEventDestroy(event);
}

static void destroy_handles(const gpu_handles *handles)
{
    gpu_batch_close(handles->batch);
    destroy_event(handles->arrived);
    for (int i = 0; i < GPU_CHUNKS; i++) {
        destroy_event(handles->copied[i]);
        destroy_event(handles->used[i]);
    }
    if (handles->copier)
        cudaStreamDestroy(handles->copier);
    if (handles->stream)
        cudaStreamDestroy(handles->stream);
}

/* A stream that is made while the device is busy can hold up all launches for 80 ms. */
static void make_first_handles(gpu_backend *backend)
{
    gm_queue maker = {0};
    for (int i = 0; i < 2 * FIRST_HANDLES && gm_queue_ok(&maker); i++) {
        gpu_handles handles = {0};
        bool is_urgent = i >= FIRST_HANDLES;
        make_handles(&maker, &handles, is_urgent);
        if (gm_queue_ok(&maker))
            backend->spare[is_urgent][backend->spare_count[is_urgent]++] = handles;
        else
            destroy_handles(&handles);
    }
}

static void open_queue(gm_queue *queue)
{
    gpu_queue *own = (gpu_queue *)queue;
    gpu_backend *backend = (gpu_backend *)queue->backend;
    own->processors = backend->processors;
    own->is_urgent = gm_current_rank() > GM_BULK;
    cudaGetLastError(); /* What an earlier request left on this thread would be blamed on a launch. */
    pthread_mutex_lock(&backend->base.mutex);
    if (backend->spare_count[own->is_urgent])
        own->handles = backend->spare[own->is_urgent][--backend->spare_count[own->is_urgent]];
    pthread_mutex_unlock(&backend->base.mutex);
    if (!own->handles.stream)
        make_handles(queue, &own->handles, own->is_urgent);
    /* Its first wait must reach the device, to show whether that has faulted. */
    own->is_open = own->is_busy = gm_queue_ok(queue);
}

static void wait_for_queue(gm_queue *queue)
{
    gpu_print_now(queue);
    gpu_drain(queue);
}

static void close_queue(gm_queue *queue)
{
    gpu_queue *own = (gpu_queue *)queue;
    gpu_backend *backend = (gpu_backend *)queue->backend;
    if (own->is_open) {
        gpu_step(queue, NULL);
        gpu_drain(queue);
    }
    if (own->has_copied)
        cudaStreamSynchronize(own->handles.copier);
    pthread_mutex_lock(&backend->base.mutex);
    bool kept = own->is_open && queue->error.status != GM_INTERNAL &&
                backend->spare_count[own->is_urgent] < SPARE_HANDLES;
    if (kept)
        backend->spare[own->is_urgent][backend->spare_count[own->is_urgent]++] = own->handles;
    pthread_mutex_unlock(&backend->base.mutex);
    if (!kept)
        destroy_handles(&own->handles);
}

static uint8_t *stage(gm_queue *queue, size_t *capacity)
{
    gpu_queue *own = (gpu_queue *)queue;
    if (own->chunks[own->staged])
        gpu_check(queue, cudaEventRecord(own->handles.copied[own->staged], gpu_stream(queue)),
                  "uploading points");
    unsigned slot = own->staged = (own->staged + 1) % GPU_CHUNKS;
    if (own->chunks[slot])
        gpu_check(queue, cudaEventSynchronize(own->handles.copied[slot]), "uploading points");
    else
        own->chunks[slot] = gm_alloc_host(queue, CHUNK_BYTES);
    own->uploaded_size = 0;
    *capacity = CHUNK_BYTES;
    return own->chunks[slot];
}

static const uint8_t *stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                                 GM_UNUSED bool read_once)
{
    gpu_queue *own = (gpu_queue *)queue;
    const gpu_handles *handles = &own->handles;
    const char *doing = "uploading shared points";
    if (own->landings[0])
        gpu_check(queue, cudaEventRecord(handles->used[own->landed++ % GPU_CHUNKS], gpu_stream(queue)),
                  doing);
    unsigned slot = own->landed % GPU_CHUNKS;
    if (own->landings[slot])
        gpu_check(queue, cudaStreamWaitEvent(handles->copier, handles->used[slot], 0), doing);
    else if (!(own->landings[slot] = gm_alloc_unused(queue, LANDING_BYTES)))
        return NULL;
    *count = GM_MIN(*count, LANDING_BYTES / stride);
    /* The first piece has no work to arrive beside. */
    if (!own->landed && *count < LANDING_BYTES / stride) {
        gpu_copy(queue, own->landings[slot], records, *count * stride);
        return own->landings[slot];
    }
    own->has_copied = true;
    gpu_check(queue,
              cudaMemcpyAsync(own->landings[slot], records, *count * stride, cudaMemcpyHostToDevice,
                              handles->copier),
              doing);
    gpu_check(queue, cudaEventRecord(handles->arrived, handles->copier), doing);
    gpu_check(queue, cudaStreamWaitEvent(gpu_stream(queue), handles->arrived, 0), doing);
    return own->landings[slot];
}

static void gpu_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    bool tiled = !gm_needs_samples(job) && !job->cells.slots && !gm_is_image(&job->layout) &&
                 gm_cell_count(&job->cells.grid) <= GPU_MOST_TILED_CELLS;
    (tiled ? gpu_bin_tiles : gpu_bin_runs)(queue, job, records, count);
    gpu_stream(queue); /* The next points may be long in coming. */
}

static void bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    gpu_queue *own = (gpu_queue *)queue;
    if (records != own->chunks[own->staged]) {
        gpu_bin(queue, job, records, count);
        return;
    }
    if (!own->uploaded)
        own->uploaded = gm_alloc(queue, CHUNK_BYTES);
    if (own->uploaded_size < count * job->layout.stride) {
        own->uploaded_size = count * job->layout.stride;
        gm_copy(queue, own->uploaded, records, own->uploaded_size);
    }
    if (gm_queue_ok(queue))
        gpu_bin(queue, job, own->uploaded, count);
}

static const gm_driver driver = {
    .queue_size = sizeof(gpu_queue),
    .open = open_queue,
    .close = close_queue,
    .drain = gpu_drain,
    .wait = wait_for_queue,
    .zero = gpu_zero,
    .copy = gpu_copy,
    .copy_all = gpu_copy_all,
    .stage = stage,
    .stage_lent = stage_lent,
    .bin = bin,
    .run = gpu_run,
    .reduce = gpu_reduce,
    .select = gpu_select,
    .sort = gpu_sort,
    .print = gpu_print,
    .step = gpu_step,
    .pin = gpu_pin,
    .unpin = gpu_unpin,
};

static bool start_device(struct cudaDeviceProp *device, gm_error *err)
{
    /* A kernel that is loaded at its first launch holds up all others meanwhile. */
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    /* With no driver at all, the runtime's own message blames the driver's version. */
    int driver_version = 0;
    if (cudaDriverGetVersion(&driver_version) != cudaSuccess || driver_version == 0)
        return gm_fail(err, GM_UNAVAILABLE, "no NVIDIA driver is installed; install one for CUDA %d or later",
                       CUDART_VERSION / 1000);
    cudaError_t status = cudaGetDeviceProperties(device, 0);
    if (status == cudaErrorInsufficientDriver)
        return gm_fail(err, GM_UNAVAILABLE,
                       "the NVIDIA driver is for CUDA %d, and this build needs %d; update it, or build with "
                       "an older toolkit",
                       driver_version / 1000, CUDART_VERSION / 1000);
    /* Threads that wait for the GPU give way to those that read sockets. */
    if (status == cudaSuccess)
        status = cudaSetDeviceFlags(cudaDeviceScheduleYield);
    if (status == cudaSuccess)
        status = gpu_try_kernels();
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
        return gm_fail(err, GM_UNAVAILABLE,
                       "this build has no code for the %s; build with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
                       device->name, device->major, device->minor);
    return status == cudaSuccess ||
           gm_fail(err, GM_UNAVAILABLE, "CUDA cannot start: %s; see whether nvidia-smi shows a GPU",
                   cudaGetErrorString(status));
}

/* Work is dealt by this count, so a lower one lets a large GPU take a small one's paths. */
static unsigned processors_of(const struct cudaDeviceProp *device)
{
    const char *limit = getenv("GRIDMAPD_GPU_PROCESSORS");
    unsigned long most = limit ? strtoul(limit, NULL, 10) : 0,
                  own = (unsigned long)device->multiProcessorCount;
    return (unsigned)(most ? GM_MIN(most, own) : own);
}

gm_backend *gm_gpu_open(gm_error *err)
{
    struct cudaDeviceProp device = {0};
    if (!start_device(&device, err))
        return NULL;
    gpu_backend *backend = GM_NEW(gpu_backend, err, .processors = processors_of(&device));
    if (!backend)
        return NULL;
    size_t idle_limit = device.totalGlobalMem / IDLE_SHARE;
    gm_budget *budget = gm_budget_open();
    if (budget && device.integrated)
        gm_budget_unify(budget);
    backend->base = (gm_backend){
        .driver = &driver,
        .name = "gpu",
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .device_bytes = device.totalGlobalMem,
        .lender = gpu_lender(),
        .budget = budget,
        .memory = gm_pool_open(budget, gpu_device_memory(idle_limit)),
        .host_memory = gm_pool_open(budget, gpu_pinned_memory(GM_MIN(idle_limit, (size_t)PINNED_IDLE_LIMIT))),
    };
    make_first_handles(backend);
    snprintf(backend->base.device, sizeof backend->base.device, "%s", device.name);
    if (backend->base.memory && backend->base.host_memory)
        return &backend->base;
    gm_backend_close(&backend->base);
    gm_out_of_memory(err);
    return NULL;
}
