/* gpu/launch.cuh: how kernels join a queue's batch. */
#pragma once

#include "gpu/queue.h"

template <class T> struct exactly {
    using type = T;
};

template <class... Parameters>
static void launch(gm_queue *queue, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                   const typename exactly<Parameters>::type &...values)
{
    static_assert(sizeof...(values) <= GPU_MOST_ARGUMENTS);
    const gpu_shape shape = {(const void *)kernel, blocks, threads, 0};
    const gpu_argument arguments[] = {{&values, sizeof values}..., {}};
    gpu_launch(queue, &shape, arguments);
}

/* A few more, as a graph takes longest to renew where that changes from sweep to sweep. */
static inline unsigned steady_blocks(size_t blocks)
{
    size_t step = 1;
    while (step * 8 < blocks)
        step *= 2;
    return (unsigned)(gm_divide_up(blocks, step) * step);
}
