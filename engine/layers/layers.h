/* engine/layers/layers.h: the table of layers. */
#pragma once

#include "engine/options/terrain.h"
#include "grid/backend/backend.h"

/* What layers are computed from. */
typedef struct {
    gm_cells cells;
    double origin[3]; /* Where the sensor is in the map's frame; for a map, that of its last batch. */
    gm_terrain_options terrain;
} gm_layer_source;

typedef struct {
    const char *name, *unit, *meaning;
    unsigned planes;                /* The gm_plane bits that it reads. */
    unsigned roles;                 /* The fields that points need for it, as GM_ROLE_BIT. */
    int quantity;                   /* A gm_quantity: what it reads off each cell. */
    uint8_t decimals;               /* In text, unless the request says. */
    const struct gm_recipe *recipe; /* In place of that, for a layer that needs more than its own cell. */
    int variant;                    /* Tells layers of one recipe apart. */
    bool zero_is_empty;             /* An empty cell is 0, not null. */
    int16_t unknown;                /* The code that stands for an unknown cell; 0 if there is none. */
} gm_layer;

typedef struct {
    const gm_layer *layer;
    char name[24];
    double percent; /* Of a percentile. */
} gm_layer_choice;

typedef struct {
    gm_layer_choice items[GM_MAX_LAYERS];
    size_t count;
    bool values_only; /* Nobody will read their statistics. */
} gm_layer_list;

const gm_layer *gm_layer_table(size_t *count);
/* False if no layer has that name. */
bool gm_layer_find(const char *name, gm_layer_choice *choice);
unsigned gm_layer_planes(const gm_layer_list *layers);
unsigned gm_layer_roles(const gm_layer_list *layers);
/* The terrain options that they read, as GM_TERRAIN_BIT. */
unsigned gm_layer_options(const gm_layer_list *layers);
/* Whether each follows from its cell alone, so that a source need be no larger than the area. */
bool gm_layers_are_local(const gm_layer_list *layers);
