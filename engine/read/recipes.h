/* engine/read/recipes.h: the layers that take more than their own cell, made on a part of a snapshot. */
#pragma once

#include "engine/read/metres.h"

/* Set the first five members. */
typedef struct {
    gm_task *task;
    const gm_snapshot *snapshot;
    const gm_options *options;
    const gm_geometry *grid;
    gm_units units;

    gm_view view;
    gm_in_metres metric;
    gm_workbench bench;
} gm_recipes;

/* In the snapshot's units, with heights as it stores them. */
bool gm_make_layer(gm_recipes *self, const gm_layer_choice *choice, const double **values, gm_error *err);
void gm_recipes_end(gm_recipes *self);
