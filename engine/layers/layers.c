#include "engine/layers/layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "engine/layers/recipe.h"
#include "grid/terrain/distance.h"
#include "grid/terrain/driving.h"

#define TERRAIN(its_recipe) .planes = GM_PLANE_DETAILS, .decimals = 4, .recipe = &(its_recipe)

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
     .roles = GM_COLOR_ROLES,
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
    {.name = "median",
     .unit = "m",
     .meaning = "The median height, exact.",
     .planes = GM_PLANE_POINTS,
     .decimals = 4,
     .recipe = &gm_median_recipe},
    {.name = "p95",
     .unit = "m",
     .meaning = "A percentile of the heights, exact. Any from p0 to p100, such as p5 or p99.9.",
     .planes = GM_PLANE_POINTS,
     .decimals = 4,
     .recipe = &gm_percentile_recipe},
    {.name = "filled",
     .unit = "m",
     .meaning = "The top surface, with gaps and the blind spot closed.",
     TERRAIN(gm_filled_recipe)},
    {.name = "slope",
     .unit = "degrees",
     .meaning = "The tilt of the plane fitted to filled.",
     TERRAIN(gm_slope_recipe)},
    {.name = "normal_x",
     .unit = "",
     .meaning = "The x of the fitted plane's upward unit normal.",
     .variant = 0,
     TERRAIN(gm_normal_recipe)},
    {.name = "normal_y",
     .unit = "",
     .meaning = "The y of the fitted plane's upward unit normal.",
     .variant = 1,
     TERRAIN(gm_normal_recipe)},
    {.name = "normal_z",
     .unit = "",
     .meaning = "The z of the fitted plane's upward unit normal.",
     .variant = 2,
     TERRAIN(gm_normal_recipe)},
    {.name = "roughness",
     .unit = "m",
     .meaning = "The RMS distance of filled from the fitted plane.",
     TERRAIN(gm_roughness_recipe)},
    {.name = "step",
     .unit = "m",
     .meaning = "The tallest ledge in filled within radius; 0 on any plane.",
     TERRAIN(gm_step_recipe)},
    {.name = "ground",
     .unit = "m",
     .meaning = "The bare surface, also under cars and trees.",
     TERRAIN(gm_ground_recipe)},
    {.name = "height", .unit = "m", .meaning = "filled less ground.", TERRAIN(gm_height_recipe)},
    {.name = "traversability",
     .unit = "",
     .meaning = "1 on level ground, falling to 0 at any of the robot's limits.",
     TERRAIN(gm_traversability_recipe)},
    {.name = "occupancy",
     .unit = "",
     .meaning = "0 free, 100 blocked, -1 unknown.",
     .unknown = GM_UNKNOWN,
     TERRAIN(gm_occupancy_recipe)},
    {.name = "distance",
     .unit = "m",
     .meaning = "To the nearest blocked cell, exact.",
     TERRAIN(gm_distance_recipe)},
    {.name = "cost",
     .unit = "",
     .meaning = "Nav2's inflation: 254 blocked, 253 within robot_radius, then down to 0; 255 unknown.",
     .unknown = GM_COST_UNKNOWN,
     TERRAIN(gm_cost_recipe)},
};

const gm_layer *gm_layer_table(size_t *count)
{
    *count = GM_COUNT_OF(table);
    return table;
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
    snprintf(choice->name, sizeof choice->name, "p%s", name + 1);
    return true;
}

bool gm_layer_find(const char *name, gm_layer_choice *choice)
{
    for (size_t i = 0; i < GM_COUNT_OF(table); i++) {
        if (table[i].recipe == &gm_percentile_recipe && find_percentile(name, &table[i], choice))
            return true;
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

unsigned gm_layer_options(const gm_layer_list *layers)
{
    unsigned options = 0;
    for (size_t i = 0; i < layers->count; i++)
        options |= layers->items[i].layer->recipe ? layers->items[i].layer->recipe->options : 0;
    return options;
}

bool gm_layers_are_local(const gm_layer_list *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].layer->recipe)
            return false;
    return true;
}
