/* daemon/config.h: the daemon's settings, from built-in values, then the file, the environment and flags.
 * Once loaded they never change: a reload makes new ones, and requests keep those that they began with. */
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
    bool shared_memory;

    uint64_t max_points, max_cells, max_body, max_maps, max_connections, idle_timeout, min_rate;
    uint64_t max_memory, max_gpu_memory; /* 0 to fit the machine. */
    double memory_wait;

    gm_config_text token_file, tls_certificate, tls_key, allowed_hosts, cors_origins;
    unsigned socket_mode;
    bool allow_anonymous;

    gm_params defaults;
    gm_buffer presets, maps;

    gm_tokens tokens;
    gm_buffer certificate, key; /* PEM text, with a closing NUL. */
    atomic_uint holders;
} gm_config;

typedef struct {
    const char *path; /* May be NULL. */
    gm_params flags;  /* By the names of their keys. */
} gm_config_source;

/* Errors name the file and line, the variable or the key. */
gm_config *gm_config_load(const gm_config_source *source, gm_error *err);
const gm_config *gm_config_hold(const gm_config *config);
void gm_config_release(const gm_config *config); /* Accepts NULL. */

const gm_params *gm_config_preset(const gm_config *config, const char *name, gm_error *err);
const gm_named_options *gm_config_maps(const gm_config *config, size_t *count);
