/* gpu/lending.h: device memory that is shared by file descriptor. Orin has no cudaIpc memory. */
#pragma once

#include "grid/backend/lending.h"

/* Once, after the device has started. NULL if it or its driver cannot share memory. */
const gm_lender *gpu_lender(void);
