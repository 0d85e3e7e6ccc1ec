/* engine/options/layer_names.h: the names that a user may give to layers. */
#pragma once

#include "base/error.h"

enum { GM_LONGEST_LAYER_NAME = 23 };

/* The NAME of an option layer.NAME; NULL for any other. */
const char *gm_formula_name_in(const char *option);
bool gm_check_layer_name(const char *name, gm_error *err);
