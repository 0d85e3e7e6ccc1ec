/* A queue's work on its way to the stream. */
#include "gpu/queue.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else /* Some toolkits come without it. */
#define nvtxRangeStartA(name) 0
#define nvtxRangeEnd(range) ((void)(range))
#endif

enum {
    WORD_BYTES = 16,
    MOST_BY_KERNEL = 512 << 10, /* To or from the host. More is worth a copy engine's start. */
};

void gpu_launch(gm_queue *queue, const gpu_shape *shape, const gpu_argument *arguments)
{
    gpu_queue *own = (gpu_queue *)queue;
    gpu_launch_transfers(queue);
    own->is_busy = true;
    if (gm_queue_ok(queue))
        gpu_check(queue, gpu_batch_add(own->handles.batch, shape, arguments), "starting its work");
}

static void send_batch(gm_queue *queue)
{
    gpu_batch *batch = ((gpu_queue *)queue)->handles.batch;
    gpu_launch_transfers(queue);
    if (gm_queue_ok(queue))
        gpu_check(queue, gpu_batch_send(batch), "starting its work");
    else
        gpu_batch_drop(batch);
}

cudaStream_t gpu_stream(gm_queue *queue)
{
    send_batch(queue);
    ((gpu_queue *)queue)->is_busy = true;
    return ((gpu_queue *)queue)->handles.stream;
}

void gpu_step(gm_queue *queue, const char *name)
{
    gpu_queue *own = (gpu_queue *)queue;
    send_batch(queue);
    if (own->range)
        nvtxRangeEnd(own->range);
    own->range = name ? nvtxRangeStartA(name) : 0;
}

void gpu_drain(gm_queue *queue)
{
    gpu_queue *own = (gpu_queue *)queue;
    send_batch(queue);
    if (own->is_busy)
        gpu_check(queue, cudaStreamSynchronize(own->handles.stream), "working on the request");
    own->is_busy = false;
}

void gpu_zero(gm_queue *queue, void *memory, size_t size)
{
    if ((uintptr_t)memory % WORD_BYTES == 0)
        gpu_transfer(queue, (gm_transfer){memory, NULL, size});
    else
        gpu_check(queue, cudaMemsetAsync(memory, 0, size, gpu_stream(queue)), "clearing memory");
}

/* A kernel reaches the queue's own memory, of either kind. Any other may be pageable. */
static bool suits_kernel(const gm_queue *queue, const void *memory, size_t size)
{
    const gm_pool *pool = (uintptr_t)memory % WORD_BYTES ? NULL : gm_pool_holding(queue, memory);
    return pool && (pool != queue->backend->host_memory || size <= MOST_BY_KERNEL);
}

void gpu_copy(gm_queue *queue, void *to, const void *from, size_t size)
{
    if (suits_kernel(queue, to, size) && suits_kernel(queue, from, size))
        gpu_transfer(queue, (gm_transfer){to, from, size});
    else
        gpu_check(queue, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, gpu_stream(queue)), "copying");
}
