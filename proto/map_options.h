/* proto/map_options.h: the options of a map, and those for fusing a batch into it. */
#pragma once

#include <cjson/cJSON.h>

#include "engine/options/option.h"
#include "grid/fusion/kalman.h"

typedef enum { GM_PERSIST_SYNC, GM_PERSIST_INTERVAL, GM_PERSIST_NEVER } gm_persist;

/* Fixed when the map is made. */
typedef struct {
    bool follow;
    gm_persist persist;
    double max_age; /* Infinite to forget nothing. */
    double variance_growth;
} gm_map_options;

typedef struct {
    const char *name;
    gm_noise noise;
} gm_noise_model;

/* A map's are the defaults of its batches. */
typedef struct {
    const gm_noise_model *model;
    double noise_floor, gate, min_jump;
    bool clear_rays;
    double clear_range;
    uint64_t clear_after;
} gm_fusion_options;

extern const gm_option gm_map_option_table[], gm_fusion_option_table[];
gm_map_options gm_map_defaults(void);
gm_fusion_options gm_fusion_defaults(void);

/* An object with every one of these options. */
cJSON *gm_json_map_options(const gm_map_options *map, const gm_fusion_options *fusion);
