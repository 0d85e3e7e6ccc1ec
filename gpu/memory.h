/* gpu/memory.h: where the GPU backend's pools get their memory. A call to the driver that allocates holds up
 * every other thread's launches, so each is kept short. */
#pragma once

#include "base/pool.h"

/* After the device has started. */
gm_memory_source gpu_device_memory(size_t idle_limit);
gm_memory_source gpu_pinned_memory(size_t idle_limit);

bool gpu_pin(void *memory, size_t size);
void gpu_unpin(void *memory);
