/* proto/in/number.h: written numbers, rounded correctly whatever the locale. */
#pragma once

#include "base/portable.h"

GM_BEGIN_C

/* Reads the number that starts at `at`, with `mark` before its fraction; nan, inf and infinity too.
 * Returns where it ends, or NULL if there is none. */
const uint8_t *gm_scan_number(const uint8_t *at, const uint8_t *end, char mark, double *number);

GM_END_C
