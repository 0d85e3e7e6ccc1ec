#pragma once

#include "grid/backend/backend.h"

GM_BEGIN_C

/* Every thread commits one point of height 1 to cell 0, with nothing grouped in front of the lock. */
void contend_for_one_cell(gm_queue *on, const gm_bin_job *job, unsigned blocks, unsigned threads);

GM_END_C
