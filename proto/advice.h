/* proto/advice.h: warnings about a batch that was read without error, but not as its sender meant.
 * They follow from the counts alone, so the order of the points cannot change them. */
#pragma once

#include "grid/batch.h"
#include "grid/layers.h"
#include "proto/in/reader.h"

void gm_advise(const gm_point_counts *points, const gm_geometry *grid, const gm_input_report *input,
               const gm_layer_list *layers, gm_warnings *warnings);
