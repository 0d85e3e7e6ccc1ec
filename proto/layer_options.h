/* proto/layer_options.h: the names of layers, as a request lists them. */
#pragma once

#include "grid/layers.h"
#include "proto/option.h"

bool gm_parse_layers(const char *text, gm_layer_list *layers, gm_error *err);
