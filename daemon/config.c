#include "daemon/config.h"

#include <stdio.h>
#include <stdlib.h>

#include "config/presets.h"
#include "daemon/ini_file.h"
#include "daemon/settings.h"

static bool parse_listen(const char *text, void *settings, gm_error *err)
{
    gm_config *config = settings;
    if (!strchr(text, ':') || strlen(text) >= sizeof config->listen)
        return gm_fail(err, GM_BAD_INPUT, "the form is HOST:PORT or unix:PATH, such as 127.0.0.1:8600");
    snprintf(config->listen, sizeof config->listen, "%s", text);
    return true;
}

static bool parse_backend(const char *text, void *settings, gm_error *err)
{
    static const char *const names[] = {
        [GM_BACKEND_AUTO] = "auto", [GM_BACKEND_GPU] = "gpu", [GM_BACKEND_CPU] = "cpu"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    ((gm_config *)settings)->backend = (gm_backend_choice)index;
    return true;
}

static bool parse_threads(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 0, 1024, &((gm_config *)settings)->threads, err);
}

static bool parse_state_dir(const char *text, void *settings, gm_error *err)
{
    gm_config *config = settings;
    return (size_t)snprintf(config->state_dir, sizeof config->state_dir, "%s", text) <
               sizeof config->state_dir ||
           gm_fail(err, GM_BAD_INPUT, "the path is too long");
}

static bool parse_flush_interval(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 0.01, 86400, &((gm_config *)settings)->flush_interval, err);
}

const gm_option gm_server_option_table[] = {
    {"listen", parse_listen},
    {"backend", parse_backend},
    {"threads", parse_threads},
    {"state_dir", parse_state_dir},
    {"flush_interval", parse_flush_interval},
    {0},
};

/* grid/tops.h sums this many without overflow. */
static bool parse_max_points(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 1, 1ULL << 32, &((gm_config *)settings)->max_points, err);
}

/* A cell's index is an int32. */
static bool parse_max_cells(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 1, 1ULL << 30, &((gm_config *)settings)->max_cells, err);
}

static bool parse_bytes(const char *text, uint64_t *bytes, gm_error *err)
{
    static const char *const units[] = {"",    "B", "bytes", "K",   "KB", "KiB", "M",  "MB",
                                        "MiB", "G", "GB",    "GiB", "T",  "TB",  "TiB"};
    char *unit;
    size_t index;
    double number = strtod(text, &unit);
    if (GM_PARSE_NAME(unit, units, &index, err)) {
        number = ldexp(number, 10 * (int)(index / 3));
        if (number >= 1 && number <= 0x1p50) {
            *bytes = (uint64_t)number;
            return true;
        }
    }
    return gm_fail(err, GM_BAD_INPUT, "expected a size such as 500000, 64K, 32M or 8G");
}

static bool parse_max_body(const char *text, void *settings, gm_error *err)
{
    return parse_bytes(text, &((gm_config *)settings)->max_body, err);
}

static bool parse_max_maps(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 0, 1000000, &((gm_config *)settings)->max_maps, err);
}

static bool parse_max_connections(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 1, 65536, &((gm_config *)settings)->max_connections, err);
}

static bool parse_idle_timeout(const char *text, void *settings, gm_error *err)
{
    return gm_parse_integer(text, 1, 86400, &((gm_config *)settings)->idle_timeout, err);
}

static const gm_option limit_option_table[] = {
    {"max_points", parse_max_points},
    {"max_cells", parse_max_cells},
    {"max_body", parse_max_body},
    {"max_maps", parse_max_maps},
    {"max_connections", parse_max_connections},
    {"idle_timeout", parse_idle_timeout},
    {0},
};

static gm_preset *presets_of(const gm_config *config, size_t *count)
{
    *count = config->presets.size / sizeof(gm_preset);
    return (gm_preset *)config->presets.bytes;
}

const gm_params *gm_config_preset(const gm_config *config, const char *name, gm_error *err)
{
    size_t count, index;
    const gm_preset *presets = presets_of(config, &count);
    if (gm_parse_name(name, presets, count, sizeof *presets, &index, err))
        return &presets[index].options;
    gm_fail_at(err, "preset=%.64s", name);
    return NULL;
}

typedef struct {
    gm_config *config;
    bool built_in;
    gm_params seen; /* The keys of [server] and [limits], to catch one given twice. */
} loading;

/* A preset in the file replaces the built-in one of its name. */
static gm_params *preset_to_fill(loading *load, const char *name, gm_error *err)
{
    size_t count;
    gm_preset *presets = presets_of(load->config, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(presets[i].name, name) != 0)
            continue;
        if (presets[i].built_in != load->built_in)
            gm_params_free(&presets[i].options);
        presets[i].built_in = load->built_in;
        return &presets[i].options;
    }
    gm_preset preset = {.name = strdup(name), .built_in = load->built_in};
    if (!preset.name || !gm_buffer_append(&load->config->presets, &preset, sizeof preset, err)) {
        free(preset.name);
        gm_out_of_memory(err);
        return NULL;
    }
    return &presets_of(load->config, &count)[count - 1].options;
}

static bool add_request_option(gm_params *options, const char *key, const char *value, gm_error *err)
{
    return options && gm_params_add(options, key, value, err) && gm_settings_check(options, err);
}

static bool take_key(void *context, const char *section, const char *key, const char *value, gm_error *err)
{
    loading *load = context;
    if (strncmp(section, "preset", 6) == 0 && section[6] && strchr(" .:", section[6]))
        return add_request_option(preset_to_fill(load, section + 6 + strspn(section + 6, " .:"), err), key,
                                  value, err);
    if (strcmp(section, "defaults") == 0)
        return add_request_option(&load->config->defaults, key, value, err);

    bool in_server = strcmp(section, "server") == 0;
    if (!in_server && strcmp(section, "limits") != 0)
        return gm_fail(
            err, GM_BAD_INPUT,
            "%.64s stands in %s%.64s%s; the sections are [server], [limits], [defaults] and [preset NAME]",
            key, *section ? "the unknown section [" : "no section", section, *section ? "]" : "");
    if (gm_option_exists(in_server ? limit_option_table : gm_server_option_table, key))
        return gm_fail(err, GM_BAD_INPUT, "%s belongs under [%s]", key, in_server ? "limits" : "server");
    gm_option_group group = {in_server ? gm_server_option_table : limit_option_table, load->config};
    return gm_params_add(&load->seen, key, value, err) && gm_option_set(&group, 1, key, value, err);
}

bool gm_config_load(gm_config *config, const char *path, gm_error *err)
{
    *config = (gm_config){.listen = "127.0.0.1:8600",
                          .max_points = 1000000000,
                          .max_cells = 100000000,
                          .max_body = 32ULL << 30,
                          .flush_interval = 2,
                          .max_maps = 1024,
                          .max_connections = 256,
                          .idle_timeout = 60};
    loading load = {.config = config, .built_in = true};
    bool ok = gm_ini_read_text(gm_built_in_presets, "the built-in presets", take_key, &load, err);
    load.built_in = false;
    ok = ok && (!path || gm_ini_read_file(path, take_key, &load, err));
    gm_params_free(&load.seen);
    return ok;
}

void gm_config_free(gm_config *config)
{
    size_t count;
    gm_preset *presets = presets_of(config, &count);
    for (size_t i = 0; i < count; i++) {
        free(presets[i].name);
        gm_params_free(&presets[i].options);
    }
    gm_buffer_free(&config->presets);
    gm_params_free(&config->defaults);
}
