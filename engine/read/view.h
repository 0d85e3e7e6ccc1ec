/* engine/read/view.h: a part of a snapshot, as operations take it. */
#pragma once

#include "engine/snapshot.h"

typedef struct {
    gm_cells cells;
    gm_buffer places;    /* A map's tiles as the cells have them, on the host. */
    gm_tile_list loaded; /* From the store, for this view alone. */
} gm_view;

/* Of a map, on that grid; of a scan, on its own. Close it also after a failure. */
bool gm_view_open(gm_view *view, gm_task *task, const gm_snapshot *snapshot, const gm_geometry *grid,
                  gm_error *err);
void gm_view_close(gm_view *view, gm_task *task); /* Waits, if it loaded anything. */
/* A map's cells in a grid with these tiles, which are copied. */
gm_cells gm_cells_in_tiles(gm_queue *queue, const gm_snapshot *snapshot, const gm_geometry *grid,
                           const gm_buffer *tiles);
