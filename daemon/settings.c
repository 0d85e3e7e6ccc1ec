#include "daemon/settings.h"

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
    *settings = (gm_settings){
        .grid = gm_grid_defaults(), .rules = gm_rules_default(), .output = gm_output_defaults()};
    const struct {
        unsigned kind;
        gm_option_group group;
    } all[] = {
        {GM_GRID_OPTIONS, {gm_grid_option_table, &settings->grid}},
        {GM_POINT_OPTIONS, {gm_point_option_table, &settings->rules}},
        {GM_INPUT_OPTIONS, {gm_input_option_table, &settings->input}},
        {GM_OUTPUT_OPTIONS, {gm_output_option_table, &settings->output}},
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

bool gm_settings_read(gm_settings *settings, unsigned kinds, const gm_params *own, const gm_config *config,
                      gm_error *err)
{
    group_list groups = start(settings, kinds);
    gm_params *params = &settings->params;
    const char *preset = gm_params_get(own, "preset");
    if (!gm_params_inherit(params, own, err))
        return false;
    gm_params_remove(params, "preset");
    bool ok = (!preset || inherit(params, gm_config_preset(config, preset, err), &groups, err)) &&
              inherit(params, &config->defaults, &groups, err) &&
              gm_params_apply(params, groups.items, groups.count, err) &&
              gm_rules_check(&settings->rules, err);
    gm_rules_settle(&settings->rules);
    return ok;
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
