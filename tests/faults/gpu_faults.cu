#include "gpu/queue.h"
#include "tests/faults/injected.h"

static __global__ void stray_kernel(int *nowhere)
{
    *nowhere = 1;
}

static __global__ void spin_kernel(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

extern "C" void gpu_misbehave(gm_queue *queue, int64_t fault)
{
    cudaStream_t stream = gpu_stream(queue);
    if (fault == FAULT_STICKY)
        stray_kernel<<<1, 1, 0, stream>>>((int *)8);
    else
        spin_kernel<<<1, 1, 0, stream>>>(100'000'000'000);
}
