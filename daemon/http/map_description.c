#include "daemon/http/map_description.h"

#include "proto/document.h"

/* The map's own options in full, and those that it passes to its requests as they were given. */
static cJSON *describe_options(gm_map *map)
{
    const gm_settings *settings = map_settings(map);
    gm_map_options in_effect = settings->map;
    if (!map_is_stored(map))
        in_effect.persist = GM_PERSIST_NEVER;
    cJSON *options = gm_json_map_options(&in_effect, &settings->fusion);
    size_t count;
    const gm_param *items = gm_params_items(&settings->params, &count);
    bool ok = options;
    for (size_t i = 0; ok && i < count; i++)
        if (!cJSON_HasObjectItem(options, items[i].name) &&
            !gm_option_exists(gm_grid_option_table, items[i].name))
            ok = gm_json_add(options, items[i].name, gm_json_text(items[i].value));
    return gm_json_if(ok, options);
}

cJSON *map_describe(gm_map *map)
{
    map_head head = map_current_head(map);
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(
        gm_json_add(object, "name", gm_json_text(map_name(map))) &&
            gm_json_add(object, "grid", gm_json_grid(&head.window)) &&
            gm_json_add(object, "version", gm_json_count(head.version)) &&
            gm_json_add(object, "stamp", gm_json_exact(head.now)) &&
            gm_json_add(object, "storage", gm_json_text(map_is_stored(map) ? "disk" : "memory")) &&
            gm_json_add(object, "extent", gm_json_grid(&head.extent)) &&
            gm_json_add(object, "options", describe_options(map)),
        object);
}
