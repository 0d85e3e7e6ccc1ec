/* proto/out/wkt.h: the EPSG codes that a coordinate system in WKT 1 or 2 gives itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A code is 0 where the text names none. */
typedef struct {
    uint32_t horizontal, vertical;
    bool projected;
} gm_wkt_codes;

/* Takes any text. */
gm_wkt_codes gm_wkt_find_codes(const char *wkt);
