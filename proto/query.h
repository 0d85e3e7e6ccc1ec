/* proto/query.h: the query of a URL. */
#pragma once

#include "engine/options/params.h"

/* Adds its pairs, as they were sent. */
bool gm_params_add_query(gm_params *params, const char *query, gm_error *err);
/* Undoes %XX in place. Fails for a broken escape, and for %00. */
bool gm_percent_decode(char *text, gm_error *err);
