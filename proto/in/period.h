/* proto/in/period.h: the size of a record, as the bytes themselves show it. */
#pragma once

#include "proto/in/cursor.h"

/* The size at which the bytes clearly repeat while they do not at `stride`, or 0. */
uint32_t gm_other_period(gm_cursor bytes, uint32_t stride);
