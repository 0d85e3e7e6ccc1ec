#include "proto/layer_options.h"

#include "proto/document.h"

static bool refuse_unknown(const char *name, gm_error *err)
{
    if (!name[0])
        return gm_fail(err, GM_BAD_INPUT, "a layer's name is empty; list names such as count,max");
    if (strchr("pP", name[0]) && name[1] && strchr("0123456789.-", name[1]))
        return gm_fail(err, GM_BAD_INPUT, "'%s' is no percentile; they go from p0 to p100, as in p5 or p99.9",
                       name);
    size_t count, index;
    const gm_layer *table = gm_layer_table(&count);
    gm_parse_name(name, table, count, sizeof *table, &index, err);
    return false;
}

bool gm_parse_layers(const char *text, gm_layer_list *layers, gm_error *err)
{
    char name[64];
    for (layers->count = 0; gm_next_item(&text, name, sizeof name); layers->count++) {
        if (layers->count == GM_MAX_LAYERS)
            return gm_fail(err, GM_BAD_INPUT, "a request may ask for %d layers at most", GM_MAX_LAYERS);
        gm_layer_choice *choice = &layers->items[layers->count];
        if (!gm_layer_find(name, choice))
            return refuse_unknown(name, err);
        for (size_t i = 0; i < layers->count; i++)
            if (strcmp(layers->items[i].name, choice->name) == 0)
                return gm_fail(err, GM_BAD_INPUT, "layer %s is listed twice", choice->name);
    }
    return true;
}

#define DEFINE_PARSER(name, standard, least, most, ...)                                                      \
    static bool parse_##name(const char *text, void *settings, gm_error *err)                                \
    {                                                                                                        \
        return gm_parse_number_within(text, least, most, &((gm_terrain_options *)settings)->name, err);      \
    }
GM_EACH_TERRAIN_OPTION(DEFINE_PARSER)

#define OPTION_ROW(name, ...) {#name, parse_##name},
const gm_option gm_terrain_option_table[GM_TERRAIN_OPTION_COUNT + 1] = {GM_EACH_TERRAIN_OPTION(OPTION_ROW)};

static cJSON *describe(const char *name, const char *unit, const char *meaning)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "name", gm_json_text(name)) &&
                          gm_json_add(object, "unit", gm_json_text(unit)) &&
                          gm_json_add(object, "meaning", gm_json_text(meaning)),
                      object);
}

static cJSON *describe_layer(const gm_layer *layer)
{
    unsigned set = gm_layer_options(&(gm_layer_list){.items = {{.layer = layer}}, .count = 1});
    cJSON *object = describe(layer->name, layer->unit, layer->meaning);
    cJSON *options = cJSON_AddArrayToObject(object, "options");
    bool ok = options &&
              gm_json_add(object, "rasterize", cJSON_CreateBool(!(layer->planes & GM_PLANE_ESTIMATES))) &&
              gm_json_add(object, "maps", cJSON_CreateBool(!(layer->planes & GM_PLANE_POINTS)));
    for (size_t i = 0; ok && i < GM_TERRAIN_OPTION_COUNT; i++)
        ok = !(set >> i & 1) || gm_json_add(options, NULL, gm_json_text(gm_terrain_option_rows[i].name));
    return gm_json_if(ok, object);
}

static cJSON *describe_option(const gm_terrain_option *option)
{
    cJSON *object = describe(option->name, option->unit, option->meaning);
    return gm_json_if(
        gm_json_add(object, "default", gm_json_exact(option->standard)) &&
            gm_json_add(object, "min", gm_json_exact(option->least)) &&
            gm_json_add(object, "max", gm_json_exact(option->most)) &&
            (!option->most_cells || gm_json_add(object, "max_cells", gm_json_count(option->most_cells))),
        object);
}

cJSON *gm_json_layers(void)
{
    size_t count;
    const gm_layer *table = gm_layer_table(&count);
    cJSON *document = cJSON_CreateObject();
    cJSON *layers = cJSON_AddArrayToObject(document, "layers");
    cJSON *options = cJSON_AddArrayToObject(document, "options");
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = gm_json_add(layers, NULL, describe_layer(&table[i]));
    for (size_t i = 0; ok && i < GM_TERRAIN_OPTION_COUNT; i++)
        ok = gm_json_add(options, NULL, describe_option(&gm_terrain_option_rows[i]));
    return gm_json_if(ok, document);
}
