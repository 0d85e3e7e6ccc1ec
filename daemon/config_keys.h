/* daemon/config_keys.h: the keys of [server], [limits] and [security]. No two sections share a name. */
#pragma once

#include <stdatomic.h>

#include "base/log.h"
#include "daemon/tokens.h"
#include "engine/options/params.h"

typedef enum { GM_BACKEND_AUTO, GM_BACKEND_GPU, GM_BACKEND_CPU } gm_backend_choice;

/* A preset, or a map that exists from the start. */
typedef struct {
    char *name;
    gm_params options;
    gm_buffer lines; /* Of a map, as ints: that of its section, then that of each option. */
    bool built_in;
} gm_named_options;

typedef char gm_config_text[2048]; /* Empty if it is not set. */

typedef struct {
    gm_config_text listen, device, state_dir;
    gm_backend_choice backend;
    uint64_t threads, stop_timeout, hang_timeout;
    double flush_interval;
    gm_log_level log_level;
    bool expect_gpu, shared_memory;

    uint64_t max_points, max_cells, max_body, max_maps, max_connections, idle_timeout, min_rate;
    uint64_t max_memory, max_gpu_memory; /* 0 to fit the machine. */
    double memory_wait;

    gm_config_text token_file, tls_certificate, tls_key, allowed_hosts, cors_origins;
    unsigned socket_mode;
    bool allow_anonymous;

    gm_params defaults;
    gm_buffer presets, presets_of_release_1, maps;

    gm_tokens tokens;
    gm_buffer certificate, key; /* PEM text, with a closing NUL. */
    atomic_uint holders;
} gm_config;

/* Gives every key its default. */
void gm_config_keys_reset(gm_config *config);
bool gm_config_is_section(const char *section);
/* With a NULL section, the key may belong to any. */
bool gm_config_set(gm_config *config, const char *section, const char *key, const char *text, gm_error *err);
/* Sets each key for which there is a variable GRIDMAPD_KEY. */
bool gm_config_set_from_environment(gm_config *config, gm_error *err);
/* Gives `fresh` the running value of each key that only a restart can change, and warns if that differs. */
void gm_config_keep_fixed_keys(gm_config *fresh, const gm_config *running);
