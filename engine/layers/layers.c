#include "engine/layers/layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): GM_HEIGHT is two members. */
#define CELL_ROW(id, its_unit, its_decimals, channel, its_roles, its_meaning, value)                         \
    {#id,                                                                                                    \
     .unit = its_unit,                                                                                       \
     .meaning = (its_meaning),                                                                               \
     .channels = GM_CHANNEL(channel),                                                                        \
     .roles = (its_roles),                                                                                   \
     .decimals = (its_decimals),                                                                             \
     .zero_is_empty = GM_LAYER_##id == GM_LAYER_count},
#define RECIPE_ROW(id, its_unit, its_options, its_meaning, ...)                                              \
    {#id,                                                                                                    \
     .unit = its_unit,                                                                                       \
     .meaning = (its_meaning),                                                                               \
     .options = (its_options),                                                                               \
     .decimals = 4,                                                                                          \
     .recipe = gm_make_##id,                                                                                 \
     __VA_ARGS__},
/* NOLINTEND(bugprone-macro-parentheses) */
const gm_layer gm_layer_table[] = {GM_CELL_LAYERS(CELL_ROW) GM_RECIPE_LAYERS(RECIPE_ROW){0}};

/* p, and a plain decimal from 0 to 100. */
static bool find_percentile(const char *name, const gm_layer *layer, gm_layer_choice *choice)
{
    size_t length = strlen(name);
    if (length < 2 || length >= sizeof choice->name || !strchr("pP", name[0]) ||
        strspn(name + 1, "0123456789.") != length - 1)
        return false;
    char *end;
    double percent = strtod(name + 1, &end);
    if (*end || percent > 100)
        return false;
    *choice = (gm_layer_choice){.layer = layer, .percent = percent};
    snprintf(choice->name, sizeof choice->name, "p%.22s", name + 1);
    return true;
}

static bool find(const char *name, gm_layer_choice *choice)
{
    for (const gm_layer *layer = gm_layer_table; layer->name; layer++) {
        if (layer->recipe == gm_make_p95 && find_percentile(name, layer, choice))
            return true;
        if (strcasecmp(layer->name, name) == 0) {
            *choice = (gm_layer_choice){.layer = layer};
            snprintf(choice->name, sizeof choice->name, "%s", layer->name);
            return true;
        }
    }
    return false;
}

static bool refuse_unknown(const char *name, gm_error *err)
{
    if (!name[0])
        return gm_fail(err, GM_BAD_INPUT, "a layer's name is empty; list names such as count,max");
    if (strchr("pP", name[0]) && name[1] && strchr("0123456789.-", name[1]))
        return gm_fail(err, GM_BAD_INPUT, "'%s' is no percentile; they go from p0 to p100, as in p5 or p99.9",
                       name);
    gm_parse_name(name, gm_layer_table, GM_COUNT_OF(gm_layer_table) - 1, sizeof(gm_layer), &(size_t){0}, err);
    return false;
}

bool gm_parse_layers(const char *text, gm_layer_list *layers, gm_error *err)
{
    char name[64];
    for (layers->count = 0; gm_next_item(&text, name, sizeof name); layers->count++) {
        if (layers->count == GM_MAX_LAYERS)
            return gm_fail(err, GM_BAD_INPUT, "a request may ask for %d layers at most", GM_MAX_LAYERS);
        gm_layer_choice *choice = &layers->items[layers->count];
        if (!find(name, choice))
            return refuse_unknown(name, err);
        for (size_t i = 0; i < layers->count; i++)
            if (strcmp(layers->items[i].name, choice->name) == 0)
                return gm_fail(err, GM_BAD_INPUT, "layer %s is listed twice", choice->name);
    }
    return true;
}

gm_layer gm_layers_joined(const gm_layer_list *layers)
{
    gm_layer all = {.channels = GM_CHANNEL(stats)};
    for (size_t i = 0; i < layers->count; i++) {
        const gm_layer *layer = layers->items[i].layer;
        all.channels |= layer->channels;
        all.options |= layer->options;
        all.roles |= layer->roles;
        all.needs_points |= layer->needs_points;
        all.recipe = layer->recipe ? layer->recipe : all.recipe;
    }
    return all;
}
