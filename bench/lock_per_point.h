#pragma once

#include "grid/backend/backend.h"

GM_BEGIN_C

/* gm_bin on the GPU with no grouping in front of the lock: the cost that the grouping saves. */
void bin_with_a_lock_per_point(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);

GM_END_C
