/* grid/cells/sample.h: a point as a cell's channels take it. */
#pragma once

#include "base/portable.h"

#define GM_HEIGHT_LIMIT 0x1p20

/* In the map's frame. */
typedef struct {
    double x, y, z;
    double value;     /* z, or the field asked for in its place. */
    double variance;  /* Of z, by the sensor's noise model. */
    double intensity; /* Null if it has none. */
    uint32_t color;   /* GM_HAS_COLOR | 0xRRGGBB, or 0. */
    bool is_noise;    /* By its class. */
} gm_sample;

enum { GM_HAS_COLOR = 1 << 24 };
