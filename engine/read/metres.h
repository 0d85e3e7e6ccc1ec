/* engine/read/metres.h: terrain recipes see metres, whatever units the cells are in. */
#pragma once

#include "engine/layers/layers.h"
#include "engine/read/view.h"

/* What a gm_workbench's `source`, `origin` and `start` point to. */
typedef struct {
    gm_cells cells;
    double origin[3], start[3];
} gm_in_metres;

/* In the task's memory. The view must stay open as long as they are read. */
bool gm_view_in_metres(const gm_view *view, gm_task *task, const gm_head *head, gm_units units,
                       gm_in_metres *metric, gm_error *err);
/* A terrain layer's values in the cells' own units. */
const double *gm_layer_in_units(gm_queue *queue, const gm_layer *layer, const double *values, size_t count,
                                gm_units units);
