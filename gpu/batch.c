#include "gpu/batch.h"

#include <stdlib.h>

enum {
    MOST_LAUNCHES = 16,
    MOST_GRAPHS = 48,
    ARGUMENT_ALIGNMENT = 16,
    LAUNCH_BYTES = 4096 + GPU_MOST_ARGUMENTS * ARGUMENT_ALIGNMENT, /* CUDA's limit, and padding. */
};

typedef struct {
    gpu_shape shape;
    size_t count, offsets[GPU_MOST_ARGUMENTS + 1]; /* Of its arguments in the bytes, and of their end. */
} launch;

typedef struct {
    size_t count;
    launch launches[MOST_LAUNCHES];
    uint8_t *bytes;
} sequence;

/* A sequence is noted when it first comes, and gets a graph when it comes again. */
typedef struct {
    sequence sent;
    uint64_t last_use;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaGraphNode_t nodes[MOST_LAUNCHES];
} known_sequence;

struct gpu_batch {
    cudaStream_t stream;
    sequence waiting;
    uint64_t sends;
    known_sequence *known[MOST_GRAPHS];
    _Alignas(ARGUMENT_ALIGNMENT) uint8_t bytes[MOST_LAUNCHES * LAUNCH_BYTES];
};

gpu_batch *gpu_batch_open(cudaStream_t stream)
{
    gpu_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return NULL;
    memset(batch, 0, offsetof(gpu_batch, bytes));
    batch->stream = stream;
    batch->waiting.bytes = batch->bytes;
    return batch;
}

static void forget(known_sequence **known)
{
    if (!*known)
        return;
    if ((*known)->ready)
        cudaGraphExecDestroy((*known)->ready);
    if ((*known)->graph)
        cudaGraphDestroy((*known)->graph);
    free((*known)->sent.bytes);
    free(*known);
    *known = NULL;
}

void gpu_batch_close(gpu_batch *batch)
{
    for (size_t i = 0; batch && i < MOST_GRAPHS; i++)
        forget(&batch->known[i]);
    free(batch);
}

static size_t bytes_of(const sequence *all)
{
    const launch *last = all->count ? &all->launches[all->count - 1] : NULL;
    return last ? last->offsets[last->count] : 0;
}

cudaError_t gpu_batch_add(gpu_batch *batch, const gpu_shape *shape, const gpu_argument *arguments)
{
    launch next = {*shape, .offsets = {bytes_of(&batch->waiting)}};
    for (; arguments->bytes; arguments++, next.count++) {
        size_t start = next.offsets[next.count],
               room = gm_divide_up(arguments->size, ARGUMENT_ALIGNMENT) * ARGUMENT_ALIGNMENT;
        if (next.count == GPU_MOST_ARGUMENTS || start + room > sizeof batch->bytes)
            return cudaErrorInvalidValue;
        memcpy(batch->bytes + start, arguments->bytes, arguments->size);
        memset(batch->bytes + start + arguments->size, 0, room - arguments->size);
        next.offsets[next.count + 1] = start + room;
    }
    batch->waiting.launches[batch->waiting.count++] = next;
    return batch->waiting.count == MOST_LAUNCHES ? gpu_batch_send(batch) : cudaSuccess;
}

static struct cudaKernelNodeParams node_of(const sequence *all, size_t index, void **pointers)
{
    const launch *one = &all->launches[index];
    for (size_t i = 0; i < one->count; i++)
        pointers[i] = all->bytes + one->offsets[i];
    return (struct cudaKernelNodeParams){.func = (void *)one->shape.kernel,
                                         .gridDim = one->shape.blocks,
                                         .blockDim = one->shape.threads,
                                         .sharedMemBytes = one->shape.shared_bytes,
                                         .kernelParams = pointers};
}

static cudaError_t launch_each(const gpu_batch *batch)
{
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; !status && i < batch->waiting.count; i++) {
        void *pointers[GPU_MOST_ARGUMENTS];
        struct cudaKernelNodeParams node = node_of(&batch->waiting, i, pointers);
        status = cudaLaunchKernel(node.func, node.gridDim, node.blockDim, pointers, node.sharedMemBytes,
                                  batch->stream);
    }
    return status;
}

static bool has_same_kernels(const sequence *a, const sequence *b)
{
    size_t same = 0;
    while (a->count == b->count && same < a->count &&
           a->launches[same].shape.kernel == b->launches[same].shape.kernel)
        same++;
    return same == a->count;
}

/* The place of the waiting sequence, or else an empty one. */
static known_sequence **look_up(gpu_batch *batch)
{
    known_sequence **oldest = batch->known;
    for (known_sequence **known = batch->known; known < batch->known + MOST_GRAPHS; known++) {
        if (*known && has_same_kernels(&batch->waiting, &(*known)->sent))
            return known;
        if (*oldest && (!*known || (*known)->last_use < (*oldest)->last_use))
            oldest = known;
    }
    forget(oldest);
    return oldest;
}

static void note_as_sent(known_sequence *known, const gpu_batch *batch)
{
    known->last_use = batch->sends;
    known->sent.count = batch->waiting.count;
    memcpy(known->sent.launches, batch->waiting.launches, batch->waiting.count * sizeof(launch));
    if (known->sent.bytes)
        memcpy(known->sent.bytes, batch->bytes, bytes_of(&batch->waiting));
}

static bool make_graph(known_sequence *known, const sequence *waiting)
{
    bool ok = (known->sent.bytes = malloc(bytes_of(waiting) + 1)) && !cudaGraphCreate(&known->graph, 0);
    for (size_t i = 0; ok && i < waiting->count; i++) {
        void *pointers[GPU_MOST_ARGUMENTS];
        struct cudaKernelNodeParams node = node_of(waiting, i, pointers);
        ok = !cudaGraphAddKernelNode(&known->nodes[i], known->graph, i ? &known->nodes[i - 1] : NULL, i > 0,
                                     &node);
    }
    return ok && !cudaGraphInstantiateWithFlags(&known->ready, known->graph, 0);
}

static bool is_same_size(dim3 a, dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool renew_graph(const known_sequence *known, const sequence *waiting)
{
    for (size_t i = 0; i < waiting->count; i++) {
        const launch *old = &known->sent.launches[i], *new = &waiting->launches[i];
        size_t start = new->offsets[0];
        if (is_same_size(old->shape.blocks, new->shape.blocks) &&
            is_same_size(old->shape.threads, new->shape.threads) &&
            old->shape.shared_bytes == new->shape.shared_bytes &&
            memcmp(known->sent.bytes + start, waiting->bytes + start, new->offsets[new->count] - start) == 0)
            continue;
        void *pointers[GPU_MOST_ARGUMENTS];
        struct cudaKernelNodeParams node = node_of(waiting, i, pointers);
        if (cudaGraphExecKernelNodeSetParams(known->ready, known->nodes[i], &node))
            return false;
    }
    return true;
}

/* NULL if the launches must go one by one, as they can where memory for a graph is lacking. */
static cudaGraphExec_t graph_for(gpu_batch *batch)
{
    known_sequence **known = look_up(batch);
    if (!*known) {
        *known = calloc(1, sizeof **known);
    } else if (!((*known)->ready ? renew_graph(*known, &batch->waiting)
                                 : make_graph(*known, &batch->waiting))) {
        forget(known);
        cudaGetLastError();
    }
    if (*known)
        note_as_sent(*known, batch);
    return *known ? (*known)->ready : NULL;
}

cudaError_t gpu_batch_send(gpu_batch *batch)
{
    batch->sends++;
    cudaGraphExec_t graph = batch->waiting.count > 1 ? graph_for(batch) : NULL;
    cudaError_t status = graph ? cudaGraphLaunch(graph, batch->stream) : launch_each(batch);
    gpu_batch_drop(batch);
    return status;
}

void gpu_batch_drop(gpu_batch *batch)
{
    batch->waiting.count = 0;
}
