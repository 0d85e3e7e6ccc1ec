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
     .number = GM_LAYER_##id,                                                                                \
     .is_code = GM_LAYER_##id == GM_LAYER_color,                                                             \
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

const gm_layer *gm_own_layer(const gm_options *options, size_t number)
{
    const gm_own_layers *own = options ? options->own_layers : NULL;
    return own && number < own->count ? &own->rows[number] : NULL;
}

const gm_layer *gm_block_layer(const gm_options *options)
{
    return &options->own_layers->block;
}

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

static bool choose(const gm_layer *layer, gm_layer_choice *choice)
{
    *choice = (gm_layer_choice){.layer = layer};
    snprintf(choice->name, sizeof choice->name, "%s", layer->name);
    return true;
}

bool gm_find_layer(const gm_options *options, const char *name, gm_layer_choice *choice)
{
    for (size_t i = 0; gm_own_layer(options, i); i++)
        if (strcasecmp(gm_own_layer(options, i)->name, name) == 0)
            return choose(gm_own_layer(options, i), choice);
    for (const gm_layer *layer = gm_layer_table; layer->name; layer++) {
        if (layer->recipe == gm_make_p95 && find_percentile(name, layer, choice))
            return true;
        if (strcasecmp(layer->name, name) == 0)
            return choose(layer, choice);
    }
    return false;
}

bool gm_refuse_layer(const gm_options *options, const char *name, gm_error *err)
{
    if (!name[0])
        return gm_fail(err, GM_BAD_INPUT, "a layer's name is empty; list names such as count,max");
    if (strchr("pP", name[0]) && name[1] && strchr("0123456789.-", name[1]))
        return gm_fail(err, GM_BAD_INPUT, "'%s' is no percentile; they go from p0 to p100, as in p5 or p99.9",
                       name);
    const char *names[GM_MOST_FIELDS + GM_MOST_FORMULAS + GM_COUNT_OF(gm_layer_table)];
    size_t count = 0;
    for (; gm_own_layer(options, count); count++)
        names[count] = gm_own_layer(options, count)->name;
    for (const gm_layer *layer = gm_layer_table; layer->name; layer++)
        names[count++] = layer->name;
    gm_parse_name(name, (const void *)names, count, sizeof *names, &(size_t){0}, err);
    return false;
}

bool gm_parse_layers(const char *text, const gm_options *options, gm_layer_list *layers, gm_error *err)
{
    char name[64];
    for (layers->count = 0; gm_next_item(&text, name, sizeof name); layers->count++) {
        if (layers->count == GM_MAX_LAYERS)
            return gm_fail(err, GM_BAD_INPUT, "a request may ask for %d layers at most", GM_MAX_LAYERS);
        gm_layer_choice *choice = &layers->items[layers->count];
        if (!gm_find_layer(options, name, choice))
            return gm_refuse_layer(options, name, err);
        for (size_t i = 0; i < layers->count; i++)
            if (strcmp(layers->items[i].name, choice->name) == 0)
                return gm_fail(err, GM_BAD_INPUT, "layer %s is listed twice", choice->name);
    }
    return true;
}

void gm_layer_join(gm_layer *all, const gm_layer *other)
{
    all->channels |= other->channels;
    all->options |= other->options;
    all->roles |= other->roles;
    all->needs_points |= other->needs_points;
    all->recipe = other->recipe ? other->recipe : all->recipe;
}

gm_layer gm_layers_joined(const gm_layer_list *layers)
{
    gm_layer all = {.channels = GM_CHANNEL(stats)};
    for (size_t i = 0; i < layers->count; i++)
        gm_layer_join(&all, layers->items[i].layer);
    return all;
}

gm_layer gm_layers_needs(const gm_layer_list *layers, const gm_options *options)
{
    gm_layer all = gm_layers_joined(layers);
    if ((all.options & GM_OPTION(block)) && options->has.block)
        gm_layer_join(&all, gm_block_layer(options));
    return all;
}
