/* gpu/backend.h: the CUDA backend. */
#pragma once

#include "grid/backend/backend.h"

GM_BEGIN_C

/* Takes the first device that CUDA shows. The error says why there is none, and what to do. */
gm_backend *gm_gpu_open(gm_error *err);

GM_END_C
