/* Shadows gpu/cell_lock.cuh in one test build, to show that the tests notice a missing lock. */
#pragma once

template <class Update> static __device__ __forceinline__ void with_cell_lock(int * /* lock */, Update update)
{
    update();
}
