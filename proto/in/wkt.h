/* proto/in/wkt.h: the EPSG codes and the units that a coordinate system in WKT 1 or 2 gives itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A code is 0 where the text names none. */
typedef struct {
    uint32_t horizontal, vertical;
    bool projected;
    bool has_angles; /* It is a geographic system, or is projected from one. */
    bool has_feet;
} gm_wkt;

/* Takes any text, or NULL. */
gm_wkt gm_wkt_read(const char *wkt);
