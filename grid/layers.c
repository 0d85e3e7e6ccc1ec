#include "grid/layers.h"

#include <stdio.h>
#include <strings.h>

#include "grid/ops.h"

#define COLOR_ROLES (GM_ROLE_BIT(GM_RED) | GM_ROLE_BIT(GM_GREEN) | GM_ROLE_BIT(GM_BLUE))

static const gm_layer table[] = {
    {.name = "count",
     .unit = "points",
     .meaning = "Points in the cell.",
     .quantity = GM_COUNT,
     .decimals = 4,
     .zero_is_empty = true},
    {.name = "min", .unit = "m", .meaning = "The lowest height.", .quantity = GM_MINIMUM, .decimals = 4},
    {.name = "max", .unit = "m", .meaning = "The highest height.", .quantity = GM_MAXIMUM, .decimals = 4},
    {.name = "mean", .unit = "m", .meaning = "The mean height.", .quantity = GM_MEAN, .decimals = 4},
    {.name = "variance",
     .unit = "m^2",
     .meaning = "The variance of the heights, divided by n.",
     .quantity = GM_VARIANCE,
     .decimals = 8},
    {.name = "stddev",
     .unit = "m",
     .meaning = "The square root of variance.",
     .quantity = GM_STDDEV,
     .decimals = 4},
    {.name = "range", .unit = "m", .meaning = "max less min.", .quantity = GM_RANGE, .decimals = 4},
    {.name = "intensity",
     .unit = "",
     .meaning = "The mean intensity.",
     .planes = GM_PLANE_DETAILS,
     .roles = GM_ROLE_BIT(GM_INTENSITY),
     .quantity = GM_MEAN_INTENSITY,
     .decimals = 4},
    {.name = "top_intensity",
     .unit = "",
     .meaning = "The intensity of the highest point.",
     .planes = GM_PLANE_DETAILS,
     .roles = GM_ROLE_BIT(GM_INTENSITY),
     .quantity = GM_TOP_INTENSITY,
     .decimals = 4},
    {.name = "color",
     .unit = "0xRRGGBB",
     .meaning = "The colour of the highest point.",
     .planes = GM_PLANE_DETAILS,
     .roles = COLOR_ROLES,
     .quantity = GM_TOP_COLOR,
     .decimals = 4},
    {.name = "elevation",
     .unit = "m",
     .meaning = "A map's estimate of the top surface.",
     .planes = GM_PLANE_ESTIMATES,
     .quantity = GM_ELEVATION,
     .decimals = 4},
    {.name = "elevation_variance",
     .unit = "m^2",
     .meaning = "The variance of elevation, which grows with age.",
     .planes = GM_PLANE_ESTIMATES,
     .quantity = GM_ELEVATION_VARIANCE,
     .decimals = 8},
    {.name = "age",
     .unit = "s",
     .meaning = "The time from the cell's newest point to the map's newest.",
     .planes = GM_PLANE_ESTIMATES,
     .quantity = GM_AGE,
     .decimals = 4},
};

const gm_layer *gm_layer_table(size_t *count)
{
    *count = GM_COUNT_OF(table);
    return table;
}

bool gm_layer_find(const char *name, gm_layer_choice *choice)
{
    for (size_t i = 0; i < GM_COUNT_OF(table); i++) {
        if (strcasecmp(table[i].name, name) == 0) {
            *choice = (gm_layer_choice){.layer = &table[i]};
            snprintf(choice->name, sizeof choice->name, "%s", table[i].name);
            return true;
        }
    }
    return false;
}

unsigned gm_layer_planes(const gm_layer_list *layers)
{
    unsigned planes = 0;
    for (size_t i = 0; i < layers->count; i++)
        planes |= layers->items[i].layer->planes;
    return planes;
}

unsigned gm_layer_roles(const gm_layer_list *layers)
{
    unsigned roles = 0;
    for (size_t i = 0; i < layers->count; i++)
        roles |= layers->items[i].layer->roles;
    return roles;
}

bool gm_layers_are_local(const gm_layer_list *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].layer->recipe)
            return false;
    return true;
}
