/* proto/in/text_doubts.h: signs, in the start of a text file, that it is not the point list that it reads as.
 */
#pragma once

#include "proto/in/heading.h"

/* For columns that only custom has named. Refuses or warns of a raster, of numbers that ran together into
 * words, and of a first column of point numbers. `lines` come before `points`. */
bool gm_doubt_columns(gm_cursor points, uint64_t lines, const gm_notation *notation,
                      const gm_columns *columns, gm_warnings *warnings, gm_error *err);
/* Warns if a line that the heading passed over may be a point. `survey` is of the points alone. */
void gm_doubt_titles(gm_cursor text, const gm_heading *heading, const gm_survey *survey,
                     gm_warnings *warnings);
