/* engine/layers/own_layers.h: the layers that a user's options make, by channels and by formulas. */
#pragma once

#include "engine/layers/layers.h"

typedef struct gm_own_layers gm_own_layers;

/* Sets the options' own layers and their `block`. With `is_partial`, a name that is not known is no error. */
bool gm_own_layers_make(gm_options *options, bool is_partial, gm_error *err);
void gm_own_layers_free(gm_own_layers *layers); /* Accepts NULL. */

/* The channels come first. NULL past the last, and for no options. */
const gm_layer *gm_own_layer(const gm_options *options, size_t number);
/* Of options that have a `block`. */
const gm_layer *gm_block_layer(const gm_options *options);
gm_layer_choice gm_input_of(const gm_options *options, const gm_formula *formula, size_t input);

/* The NAME of an option layer.NAME; NULL for any other. */
const char *gm_formula_name_in(const char *option);
bool gm_check_layer_name(const char *name, gm_error *err);
