/* gpu/batch.h: a queue's launches, gathered and sent together.
 *
 * A sweep is a hundred short kernels, and launching one takes the host longer than running it takes the
 * device. So a sequence of kernels that has come before is sent as a CUDA graph, with only its arguments
 * renewed. */
#pragma once

#include <cuda_runtime_api.h>

#include "base/portable.h"

GM_BEGIN_C

enum { GPU_MOST_ARGUMENTS = 6 };

typedef struct {
    const void *kernel;
    dim3 blocks, threads;
    unsigned shared_bytes;
} gpu_shape;

typedef struct {
    const void *bytes; /* NULL after the last. */
    size_t size;
} gpu_argument;

/* It keeps the graphs of one stream, and one thread uses it at a time. */
typedef struct gpu_batch gpu_batch;

gpu_batch *gpu_batch_open(cudaStream_t stream); /* NULL without memory. */
void gpu_batch_close(gpu_batch *batch);         /* Accepts NULL. */

/* Copies the arguments. Sends the batch if it is full, so that the device works while the next is gathered.
 */
cudaError_t gpu_batch_add(gpu_batch *batch, const gpu_shape *shape, const gpu_argument *arguments);
cudaError_t gpu_batch_send(gpu_batch *batch);
void gpu_batch_drop(gpu_batch *batch);

GM_END_C
