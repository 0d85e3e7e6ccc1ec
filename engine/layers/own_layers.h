/* engine/layers/own_layers.h: the layers that a user's options make, by channels and by formulas. */
#pragma once

#include "engine/layers/layers.h"

/* Sets the options' own layers and their `block`. With `is_partial`, a name that is not known is no error. */
bool gm_own_layers_make(gm_options *options, bool is_partial, gm_error *err);
void gm_own_layers_free(gm_own_layers *layers); /* Accepts NULL. */

gm_layer_choice gm_input_of(const gm_options *options, const gm_formula *formula, size_t input);
