/* proto/layer_options.h: the names of layers, as a request lists them, and the options of terrain layers. */
#pragma once

#include <cjson/cJSON.h>

#include "engine/layers/layers.h"
#include "engine/options/option.h"

bool gm_parse_layers(const char *text, gm_layer_list *layers, gm_error *err);

extern const gm_option gm_terrain_option_table[]; /* Fills a gm_terrain_options. */

/* Every layer and every terrain option, described. NULL is out of memory. */
cJSON *gm_json_layers(void);
