#include "proto/descriptions.h"

#include "proto/document.h"
#include "proto/out/crs_json.h"
#include "proto/request_options.h"

static cJSON *describe(const char *name, const char *unit, const char *meaning)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "name", gm_json_text(name)) &&
                          gm_json_add(object, "unit", gm_json_text(unit ? unit : "")) &&
                          gm_json_add(object, "meaning", gm_json_text(meaning)),
                      object);
}

static cJSON *describe_layer(const gm_layer *layer)
{
    cJSON *object = describe(layer->name, layer->unit, layer->meaning);
    cJSON *options = cJSON_AddArrayToObject(object, "options");
    bool ok = options &&
              gm_json_add(object, "rasterize", cJSON_CreateBool(!(layer->channels & GM_CHANNEL(estimate)))) &&
              gm_json_add(object, "maps", cJSON_CreateBool(!layer->needs_points));
    for (uint64_t set = layer->options & ~GM_OPTION(block); ok && set; set &= set - 1)
        ok = gm_json_add(options, NULL, gm_json_text(gm_option_table[__builtin_ctzll(set)].name));
    return gm_json_if(ok, object);
}

/* A type that JSON has not is shown as its text. */
static bool add_value(cJSON *object, const char *key, const gm_option *row, const void *value,
                      const char *text)
{
    bool is_number = row->parse == gm_number_parser || row->parse == gm_positive_parser;
    bool is_whole =
        (row->parse == gm_whole_parser || row->parse == gm_bytes_parser) && (text || row->standard);
    return gm_json_add(object, key,
                       is_number                      ? gm_json_exact(*(const double *)value)
                       : is_whole                     ? gm_json_count(*(const uint64_t *)value)
                       : row->parse == gm_flag_parser ? cJSON_CreateBool(*(const bool *)value)
                       : row->parse == gm_choice_parser && (text || row->standard)
                           ? gm_json_text(row->choices[*(const size_t *)value])
                       : text ? gm_json_text(text)
                              : cJSON_CreateNull());
}

static cJSON *describe_option(const gm_option *row, const gm_options *standard)
{
    cJSON *object = describe(row->name, row->unit, row->meaning);
    return gm_json_if(
        add_value(object, "default", row, (const char *)standard + row->offset, row->standard) &&
            (!row->most || (gm_json_add(object, "min", gm_json_exact(row->least)) &&
                            gm_json_add(object, "max", gm_json_exact(row->most)))) &&
            (!row->most_cells || gm_json_add(object, "max_cells", gm_json_count(row->most_cells))),
        object);
}

static bool add_options(cJSON *document, unsigned kinds)
{
    gm_options standard;
    gm_options_reset(&standard);
    cJSON *list = cJSON_AddArrayToObject(document, "options");
    bool ok = list;
    for (const gm_option *const *table = gm_request_option_tables; *table; table++)
        for (const gm_option *row = *table; ok && row->name; row++)
            ok = (row->kinds & ~kinds) || (kinds == GM_TERRAIN_OPTIONS && row->parse != gm_number_parser) ||
                 gm_json_add(list, NULL, describe_option(row, &standard));
    return ok;
}

/* Its options are the numbers alone, so that a client can make a slider of each. */
cJSON *gm_describe_layers(void)
{
    cJSON *document = cJSON_CreateObject(), *layers = cJSON_AddArrayToObject(document, "layers");
    bool ok = true;
    for (const gm_layer *layer = gm_layer_table; ok && layer->name; layer++)
        ok = gm_json_add(layers, NULL, describe_layer(layer));
    return gm_json_if(ok && add_options(document, GM_TERRAIN_OPTIONS), document);
}

cJSON *gm_describe_options(void)
{
    cJSON *document = cJSON_CreateObject();
    return gm_json_if(add_options(document, UINT32_MAX), document);
}

/* The map's own options in full, and those that it passes to its requests as they were given. */
static cJSON *describe_map_options(const gm_map *map)
{
    gm_options options = *gm_map_options(map);
    if (!gm_map_is_stored(map))
        options.persist = GM_PERSIST_NEVER;
    cJSON *object = cJSON_CreateObject();
    bool ok = object;
    for (const gm_option *row = gm_option_table; ok && row->name; row++)
        if ((row->kinds & (GM_MAP_OPTIONS | GM_FUSION_OPTIONS)) &&
            (!row->is_shown_if_given || options.given[row - gm_option_table]))
            ok = add_value(object, row->name, row, (const char *)&options + row->offset,
                           gm_params_get(&options.params, row->name));
    GM_EACH(const gm_param, param, &options.params.list)
        if (ok && !gm_option_find(NULL, GM_MAP_OPTIONS | GM_FUSION_OPTIONS | GM_GRID_OPTIONS, param->name))
            ok = gm_json_add(object, param->name, gm_json_text(param->value));
    return gm_json_if(ok, object);
}

/* No key until a batch has come. */
static bool add_last_sensor(cJSON *object, const gm_head *head)
{
    if (!isfinite(head->now))
        return true;
    cJSON *place = cJSON_AddArrayToObject(object, "last_sensor");
    return place && gm_json_add(place, NULL, gm_json_exact(head->origin[0])) &&
           gm_json_add(place, NULL, gm_json_exact(head->origin[1])) &&
           gm_json_add(place, NULL, gm_json_exact(head->origin[2] + head->offset));
}

cJSON *gm_describe_map(const gm_map *map, const gm_head *head)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(
        gm_json_add(object, "name", gm_json_text(gm_map_name(map))) &&
            gm_json_add(object, "grid", gm_json_grid(&head->window)) && gm_json_add_crs(object, &head->crs) &&
            gm_json_add(object, "version", gm_json_count(head->version)) &&
            gm_json_add(object, "stamp", gm_json_exact(gm_stamp_of(head))) &&
            gm_json_add(object, "storage", gm_json_text(gm_map_is_stored(map) ? "disk" : "memory")) &&
            gm_json_add(object, "extent", gm_json_grid(&head->extent)) && add_last_sensor(object, head) &&
            gm_json_add(object, "options", describe_map_options(map)),
        object);
}
