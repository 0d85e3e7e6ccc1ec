/* daemon/config.h: the daemon's settings, from built-in values, then the file, then flags. */
#pragma once

#include "proto/params.h"

typedef enum { GM_BACKEND_AUTO, GM_BACKEND_GPU, GM_BACKEND_CPU } gm_backend_choice;

typedef struct {
    char *name;
    gm_params options;
    bool built_in;
} gm_preset;

typedef struct {
    char listen[256];
    char state_dir[2048]; /* Empty if there is none. */
    gm_backend_choice backend;
    uint64_t threads;
    double flush_interval;
    uint64_t max_points, max_cells, max_body, max_maps, max_connections, idle_timeout;
    gm_params defaults;
    gm_buffer presets;
} gm_config;

/* The keys of [server], which are flags too. */
extern const gm_option gm_server_option_table[];

/* `path` may be NULL. Errors name the file and line. Free the result, also after a failure. */
bool gm_config_load(gm_config *config, const char *path, gm_error *err);
void gm_config_free(gm_config *config);

const gm_params *gm_config_preset(const gm_config *config, const char *name, gm_error *err);
