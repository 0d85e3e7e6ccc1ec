/* proto/doubts.h: warnings about numbers in a batch that are no measurement, and about filters that left
 * nothing. Most come from the scan's spot checks. */
#pragma once

#include "proto/advice.h"

void gm_doubt_measurements(const gm_point_counts *points, const gm_input_report *input,
                           const gm_purpose *purpose, gm_warnings *warnings);
void gm_blame_filters(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings);
