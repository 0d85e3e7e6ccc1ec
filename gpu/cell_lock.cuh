/* gpu/cell_lock.cuh: the lock through which points reach a cell. docs/lock.md tells why it has this form. */
#pragma once

/* Runs `update` while holding the lock. The unlock stands inside the branch that took it, and the loop is
 * left only by its condition, so no lane holds a lock at a place where it may wait for its warp. */
template <class Update> static __device__ __forceinline__ void with_cell_lock(int *lock, Update update)
{
    bool done = false;
    while (!done) {
        if (atomicCAS(lock, 0, 1) == 0) {
            __threadfence(); /* The last holder's writes come before our reads. */
            update();
            __threadfence(); /* Our writes come before the unlock. */
            atomicExch(lock, 0);
            done = true;
        }
    }
}
