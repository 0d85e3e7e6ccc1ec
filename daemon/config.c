#include "daemon/config.h"

#include <stdlib.h>
#include <strings.h>

#include "config/presets.h"
#include "daemon/config_keys.h"
#include "daemon/ini_file.h"
#include "daemon/text_file.h"
#include "engine/engine.h"

typedef struct {
    gm_config *config;
    gm_buffer *presets;
    bool built_in;
    gm_params seen; /* The daemon's own keys, to catch one given twice. */
} loading;

static const gm_named_options *find_preset(const gm_buffer *list, const char *name, gm_error *err)
{
    size_t index;
    const gm_named_options *presets = (const gm_named_options *)list->bytes;
    if (gm_parse_name(name, presets, list->size / sizeof *presets, sizeof *presets, &index, err))
        return &presets[index];
    gm_fail_at(err, "preset=%.64s", name);
    return NULL;
}

bool gm_config_read_options(const gm_config *config, gm_option_sources sources, gm_request_options *options,
                            gm_error *err)
{
    /* Routes such as clear refuse a preset: they would ignore its `window`, and clear the whole map. */
    const char *name = sources.kinds & GM_PRESET_OPTIONS ? gm_params_get(sources.own, "preset") : NULL;
    const gm_named_options *preset = name ? find_preset(&config->presets, name, err) : NULL;
    options->engine.params = (gm_params){0};
    options->engine.own_layers = NULL;
    sources.preset = sources.preset ? sources.preset : preset ? &preset->options : NULL;
    sources.defaults = &config->defaults;
    return (!name || preset) && gm_request_options_read(options, sources, err);
}

const gm_params *gm_config_preset_in_release_1(const gm_config *config, const char *name)
{
    gm_error none;
    const gm_named_options *now = name ? find_preset(&config->presets, name, &none) : NULL;
    const gm_named_options *then =
        now && now->built_in ? find_preset(&config->presets_of_release_1, name, &none) : NULL;
    return then ? &then->options : NULL;
}

/* One in the file replaces the built-in one of its name. */
static gm_named_options *section_to_fill(const loading *load, gm_buffer *list, const char *name,
                                         gm_error *err)
{
    GM_EACH(gm_named_options, known, list) {
        if ((list == &load->config->maps ? strcmp : strcasecmp)(known->name, name) != 0)
            continue;
        if (known->built_in != load->built_in)
            gm_params_free(&known->options);
        known->built_in = load->built_in;
        return known;
    }
    gm_named_options item = {.name = strdup(name), .built_in = load->built_in};
    if (!item.name || !gm_buffer_append(list, &item, sizeof item, err)) {
        free(item.name);
        gm_out_of_memory(err);
        return NULL;
    }
    return (gm_named_options *)(list->bytes + list->size) - 1;
}

static void free_list(gm_buffer *list)
{
    GM_EACH(gm_named_options, item, list) {
        free(item->name);
        gm_params_free(&item->options);
        gm_buffer_free(&item->lines);
    }
    gm_buffer_free(list);
}

static bool add_request_option(gm_params *options, const char *key, const char *value, gm_error *err)
{
    gm_request_options trial = {0};
    bool ok = !key ||
              (gm_params_add(options, key, value, err) &&
               gm_request_options_read(
                   &trial, (gm_option_sources){GM_PRESET_OPTIONS, .own = options, .is_partial = true}, err));
    gm_options_free(&trial.engine);
    return ok;
}

/* Its preset may stand further down, so that waits for check_maps. */
static bool add_map_option(gm_named_options *map, int line, const char *key, const char *value, gm_error *err)
{
    if (!map)
        return false;
    gm_params alone = {0};
    bool is_new = key ? !gm_params_get(&map->options, key) : !map->lines.size;
    bool ok = !key || ((strcmp(key, "preset") == 0 || add_request_option(&alone, key, value, err)) &&
                       gm_params_add(&map->options, key, value, err));
    gm_params_free(&alone);
    return ok && (!is_new || gm_buffer_append(&map->lines, &line, sizeof line, err));
}

static bool take_key(void *context, const gm_ini_section *section, const char *key, const char *value,
                     gm_error *err)
{
    loading *load = context;
    gm_config *config = load->config;
    const char *kind = section->kind, *name = section->name;
    if (*name && strcmp(kind, "preset") == 0) {
        gm_named_options *preset = section_to_fill(load, load->presets, name, err);
        return preset && add_request_option(&preset->options, key, value, err);
    }
    if (*name && strcmp(kind, "map") == 0)
        return gm_check_map_name(name, err) && add_map_option(section_to_fill(load, &config->maps, name, err),
                                                              section->line, key, value, err);
    if (!*name && strcmp(kind, "defaults") == 0)
        return add_request_option(&config->defaults, key, value, err);
    if (!*name && gm_config_is_section(kind))
        return !key ||
               (gm_params_add(&load->seen, key, value, err) && gm_config_set(config, kind, key, value, err));
    return gm_fail(err, GM_BAD_INPUT,
                   "%s%.64s%s%.64s%s; the sections are [server], [limits], [security], [defaults], "
                   "[preset NAME] and [map NAME]",
                   key ? "" : "unknown section [", key ? key : kind, *name ? " " : "", name,
                   key ? " stands in no section" : "]");
}

static bool check_map(const gm_config *config, const gm_params *options, gm_error *err)
{
    gm_request_options trial;
    gm_geometry window;
    bool ok =
        gm_config_read_options(config, (gm_option_sources){GM_STORED_OPTIONS, .own = options}, &trial, err) &&
        gm_check_options_for_map(&trial, err) &&
        gm_check_map_options(&trial.engine, config->max_cells, &window, err);
    gm_options_free(&trial.engine);
    return ok;
}

/* Options can be wrong together, so the line to blame is the first by which the section has this fault. */
static int line_of_fault(const gm_config *config, const gm_named_options *map, const gm_error *fault)
{
    const int *line = (const int *)map->lines.bytes;
    gm_params first = map->options;
    for (first.list.size = 0; first.list.size < map->options.list.size;
         first.list.size += sizeof(gm_param), line++) {
        gm_error err;
        if (!check_map(config, &first, &err) && strcmp(err.detail, fault->detail) == 0)
            break;
    }
    return *line;
}

static bool check_maps(const gm_config *config, const char *path, gm_error *err)
{
    uint64_t count = 0;
    GM_EACH(const gm_named_options, map, &config->maps) {
        if (++count > config->max_maps)
            return gm_fail(err, GM_BAD_INPUT, "%s:%d: there are more [map] sections than max_maps allows",
                           path, *(const int *)map->lines.bytes);
        if (!check_map(config, &map->options, err))
            return gm_fail_at(err, "%s:%d: [map %s]", path, line_of_fault(config, map, err), map->name);
    }
    return true;
}

static bool read_keys(gm_config *config, const gm_config_source *source, gm_error *err)
{
    loading load = {.config = config, .presets = &config->presets_of_release_1, .built_in = true};
    bool ok = gm_ini_read_text(gm_presets_of_release_1, "the presets of release 1", take_key, &load, err);
    load.presets = &config->presets;
    ok = ok && gm_ini_read_text(gm_built_in_presets, "the built-in presets", take_key, &load, err);
    load.built_in = false;
    ok = ok && (!source->path || gm_ini_read_file(source->path, take_key, &load, err)) &&
         gm_config_set_from_environment(config, err);
    gm_params_free(&load.seen);
    GM_EACH(const gm_param, flag, &source->flags.list)
        ok = ok && gm_config_set(config, NULL, flag->name, flag->value, err);
    return ok;
}

static bool read_secrets(gm_config *config, gm_error *err)
{
    if (config->token_file[0] && !gm_tokens_read(&config->tokens, config->token_file, err))
        return gm_fail_at(err, "token_file");
    if (!config->tls_certificate[0] != !config->tls_key[0])
        return gm_fail(err, GM_BAD_INPUT, "tls_certificate and tls_key go together, and only one is set");
    return !config->tls_key[0] ||
           ((gm_read_text_file(config->tls_certificate, &config->certificate, err) ||
             gm_fail_at(err, "tls_certificate")) &&
            (gm_read_text_file(config->tls_key, &config->key, err) || gm_fail_at(err, "tls_key")));
}

gm_config *gm_config_load(const gm_config_source *source, gm_error *err)
{
    gm_config *config = GM_NEW(gm_config, err, .holders = 1);
    if (!config)
        return NULL;
    gm_config_keys_reset(config);
    if (read_keys(config, source, err) && check_maps(config, source->path, err) && read_secrets(config, err))
        return config;
    gm_config_release(config);
    return NULL;
}

const gm_config *gm_config_hold(const gm_config *config)
{
    ((gm_config *)config)->holders++;
    return config;
}

void gm_config_release(const gm_config *config)
{
    gm_config *own = (gm_config *)config;
    if (!own || --own->holders)
        return;
    free_list(&own->presets);
    free_list(&own->presets_of_release_1);
    free_list(&own->maps);
    gm_params_free(&own->defaults);
    gm_tokens_free(&own->tokens);
    gm_buffer_free(&own->certificate);
    gm_buffer_free(&own->key);
    free(own);
}
