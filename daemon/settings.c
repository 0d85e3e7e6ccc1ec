#include "daemon/settings.h"

#include "grid/sensors/rules.h"
#include "proto/layer_options.h"
#include "proto/point_options.h"

enum { MAX_GROUPS = 16 };

typedef struct {
    gm_option_group items[MAX_GROUPS];
    size_t count;
} group_list;

/* The preset is taken out before options are set; its row is for the hint on a mistyped name. */
static bool refuse_nested_preset(GM_UNUSED const char *text, GM_UNUSED void *settings, gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "only a request can name a preset");
}

static group_list start(gm_settings *settings, unsigned kinds)
{
    static const gm_option preset_table[] = {{"preset", refuse_nested_preset}, {0}};
    *settings = (gm_settings){.grid = gm_grid_defaults(),
                              .rules = gm_rules_default(),
                              .output = gm_output_defaults(),
                              .map = gm_map_defaults(),
                              .fusion = gm_fusion_defaults(),
                              .terrain = gm_terrain_defaults()};
    const struct {
        unsigned kind;
        gm_option_group group;
    } all[] = {
        {GM_GRID_OPTIONS, {gm_grid_option_table, &settings->grid}},
        {GM_POINT_OPTIONS, {gm_point_option_table, &settings->rules}},
        {GM_INPUT_OPTIONS, {gm_input_option_table, &settings->input}},
        {GM_OUTPUT_OPTIONS, {gm_output_option_table, &settings->output}},
        {GM_MAP_OPTIONS, {gm_map_option_table, &settings->map}},
        {GM_FUSION_OPTIONS, {gm_fusion_option_table, &settings->fusion}},
        {GM_TERRAIN_OPTIONS, {gm_terrain_option_table, &settings->terrain}},
        {GM_ALL_OPTIONS, {preset_table, NULL}},
    };
    group_list groups = {0};
    for (size_t i = 0; i < GM_COUNT_OF(all); i++)
        if (all[i].kind & kinds)
            groups.items[groups.count++] = all[i].group;
    return groups;
}

static bool takes(const group_list *groups, const char *name)
{
    for (size_t i = 0; i < groups->count; i++)
        if (gm_option_exists(groups->items[i].options, name))
            return true;
    return false;
}

static bool inherit(gm_params *params, const gm_params *lower, const group_list *groups, gm_error *err)
{
    size_t own, count;
    gm_params_items(params, &own);
    if (!lower || !gm_params_inherit(params, lower, err))
        return false;
    const gm_param *items = gm_params_items(params, &count);
    while (count-- > own)
        if (!takes(groups, items[count].name))
            gm_params_remove(params, items[count].name);
    return true;
}

/* What an option is for, if it is one of some route; else NULL. */
static const char *use_of(const char *name)
{
    static const char for_points[] = "it is for requests that bring points, and for making a map",
                      for_cells[] =
                          "it is for requests that answer with cells, such as GET /v1/maps/NAME/cells";
    static const struct {
        const gm_option *table;
        const char *name, *use;
    } uses[] = {
        {gm_grid_option_table, NULL,
         "a map's grid is set when it is made; to pick a part of it, use window=XMIN,YMIN,XMAX,YMAX"},
        {gm_point_option_table, NULL, for_points},
        {gm_input_option_table, NULL, for_points},
        {gm_output_option_table, NULL, for_cells},
        {gm_terrain_option_table, NULL, for_cells},
        {gm_map_option_table, NULL, "it is for maps, when they are made with PUT /v1/maps/NAME"},
        {gm_fusion_option_table, NULL, "it is for maps, when they are made or given points"},
        {NULL, "stamp", "it is for maps, when they are given points"},
        {NULL, "since", "it is for maps, in GET /v1/maps/NAME/cells"},
        {NULL, "at", "it is for maps, in /v1/maps/NAME/cell and /sample"},
        {NULL, "method", "it is for maps, in /v1/maps/NAME/sample"},
    };
    for (size_t i = 0; i < GM_COUNT_OF(uses); i++)
        if (uses[i].table ? gm_option_exists(uses[i].table, name) : strcmp(uses[i].name, name) == 0)
            return uses[i].use;
    return NULL;
}

/* Such a name is no slip of the finger, so the nearest one would mislead. */
static bool refuse_misplaced(const gm_params *own, const group_list *groups, gm_error *err)
{
    size_t count;
    const gm_param *items = gm_params_items(own, &count);
    for (size_t i = 0; i < count; i++) {
        const char *use = takes(groups, items[i].name) ? NULL : use_of(items[i].name);
        if (use)
            return gm_fail(err, GM_BAD_INPUT, "unknown option '%s' here; %s", items[i].name, use);
    }
    return true;
}

/* A map took the defaults when it was made, so later ones cannot change what it does. */
static bool inherit_defaults(gm_params *params, const gm_settings_source *source, const gm_config *config,
                             gm_error *err)
{
    gm_settings unused;
    group_list all = start(&unused, source->kinds),
               unstored = start(&unused, source->kinds & ~GM_STORED_OPTIONS);
    if (!source->map)
        return inherit(params, &config->defaults, &all, err);
    return inherit(params, &source->map->params, &all, err) &&
           inherit(params, &config->defaults, &unstored, err);
}

bool gm_settings_read(gm_settings *settings, const gm_settings_source *source, const gm_config *config,
                      gm_error *err)
{
    group_list groups = start(settings, source->kinds);
    gm_params *params = &settings->params;
    /* A route with only its own options refuses one: a clear would pass over its window, and take all. */
    const char *preset = source->kinds ? gm_params_get(source->own, "preset") : NULL;
    if (!gm_params_inherit(params, source->own, err))
        return false;
    if (preset)
        gm_params_remove(params, "preset");
    if ((preset && !inherit(params, gm_config_preset(config, preset, err), &groups, err)) ||
        !inherit_defaults(params, source, config, err))
        return false;
    if (source->route.options)
        groups.items[groups.count++] = source->route;
    if (!refuse_misplaced(source->own, &groups, err) ||
        !gm_params_apply(params, groups.items, groups.count, err) || !gm_rules_check(&settings->rules, err))
        return false;
    gm_rules_settle(&settings->rules);
    settings->rules.noise = settings->fusion.model->noise;
    return true;
}

void gm_settings_free(gm_settings *settings)
{
    gm_params_free(&settings->params);
}

bool gm_settings_check(const gm_params *options, gm_error *err)
{
    gm_settings settings;
    group_list groups = start(&settings, GM_ALL_OPTIONS);
    return gm_params_apply(options, groups.items, groups.count, err) &&
           gm_rules_check(&settings.rules, err) && gm_grid_check(&settings.grid, err);
}

bool gm_settings_check_terrain(const gm_settings *settings, const gm_params *own, double resolution,
                               gm_error *err)
{
    unsigned set = gm_layer_options(&settings->output.layers);
    for (size_t i = 0; i < GM_TERRAIN_OPTION_COUNT; i++)
        set |= gm_params_get(own, gm_terrain_option_rows[i].name) ? 1U << i : 0;
    return gm_terrain_check(&settings->terrain, set, resolution, err);
}

bool gm_settings_check_map(const gm_settings *settings, gm_error *err)
{
    gm_terrain_options standard = gm_terrain_defaults();
    if (!gm_terrain_check(&settings->terrain, gm_terrain_differences(&settings->terrain, &standard),
                          settings->grid.resolution, err))
        return false;
    if (settings->grid.automatic)
        return gm_fail(err, GM_BAD_INPUT,
                       "a map cannot have bounds=auto; give bounds or size, and follow=true to have it move "
                       "with the sensor");
    return gm_settings_check_batch(settings, err);
}

bool gm_settings_check_batch(const gm_settings *settings, gm_error *err)
{
    return !settings->input.value ||
           gm_fail(err, GM_BAD_INPUT, "a map keeps heights, so it cannot take value; use /v1/rasterize");
}

/* Whether two texts of an option, either of which may be NULL for its default, mean the same. */
static bool same_meaning(const char *name, const char *a, const char *b)
{
    if (a && b && strcmp(a, b) == 0)
        return true;
    const char *texts[2] = {a, b};
    cJSON *described[2];
    gm_settings parsed[2];
    for (int i = 0; i < 2; i++) {
        group_list groups = start(&parsed[i], GM_STORED_OPTIONS);
        if (texts[i])
            gm_option_set(groups.items, groups.count, name, texts[i], &(gm_error){0});
        described[i] = gm_json_map_options(&parsed[i].map, &parsed[i].fusion);
    }
    bool same =
        gm_option_exists(gm_point_option_table, name) ? gm_rules_same(&parsed[0].rules, &parsed[1].rules)
        : gm_option_exists(gm_terrain_option_table, name)
            ? !gm_terrain_differences(&parsed[0].terrain, &parsed[1].terrain)
            : cJSON_HasObjectItem(described[0], name) && cJSON_Compare(described[0], described[1], true);
    cJSON_Delete(described[0]);
    cJSON_Delete(described[1]);
    return same;
}

const char *gm_settings_difference(const gm_settings *a, const gm_settings *b, const char *ignored)
{
    const gm_params *sides[2] = {&a->params, &b->params};
    for (int side = 0; side < 2; side++) {
        size_t count;
        const gm_param *items = gm_params_items(sides[side], &count);
        for (size_t i = 0; i < count; i++)
            if (!gm_option_exists(gm_grid_option_table, items[i].name) &&
                !(ignored && strcmp(items[i].name, ignored) == 0) &&
                !same_meaning(items[i].name, items[i].value, gm_params_get(sides[!side], items[i].name)))
                return items[i].name;
    }
    return NULL;
}
