/* engine/spot_fetch.h: brings the host the few records that spot checks read, of those on a device. */
#pragma once

#include "engine/spot_checks.h"
#include "grid/backend/backend.h"

/* For the checks' next `count` records, which lie in a loan. Waits. The spots last until the queue closes. */
bool gm_fetch_spots(gm_queue *queue, const gm_spot_checks *checks, const gm_layout *layout,
                    const uint8_t *records, size_t count, gm_spots *spots, gm_error *err);
