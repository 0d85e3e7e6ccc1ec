/* proto/advice.h: warnings about a batch that was read without error, but not as its sender meant.
 * They follow from the counts, which the order of the points cannot change, and from the spot checks. */
#pragma once

#include "engine/layers/layers.h"
#include "engine/read/raster.h"
#include "engine/scan.h"
#include "proto/in/reader.h"

/* Where the points go, which decides what can be done about a fault. */
typedef enum { GM_TO_RASTER, GM_TO_FIXED_MAP, GM_TO_FOLLOWING_MAP } gm_destination;

typedef struct {
    gm_destination destination;
    const gm_geometry *grid;
    const gm_rules *rules;
    const gm_layer_list *layers;
    bool has_span;
    const gm_options *options;
    const gm_raster *raster; /* Of the batch alone; else NULL. */
} gm_purpose;

void gm_advise(const gm_point_counts *points, const gm_input_report *input, const gm_purpose *purpose,
               gm_warnings *warnings);
