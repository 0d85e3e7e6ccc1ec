/* engine/layers/table.h: the table of the layers that take more than their own cell.
 * The others are in grid/cells/cell_layers.h. */
#pragma once

#include "engine/options/table.h"

#define GM_FILL_OPTIONS                                                                                      \
    (GM_OPTION(object_size) | GM_OPTION(fill) | GM_OPTION(start_radius) | GM_OPTION(max_step) |              \
     GM_OPTION(max_slope) | GM_OPTION(robot_height))
#define GM_RELIEF_OPTIONS (GM_FILL_OPTIONS | GM_OPTION(radius))
#define GM_DRIVING_OPTIONS (GM_RELIEF_OPTIONS | GM_OPTION(block) | GM_OPTION(max_roughness))
#define GM_COST_OPTIONS                                                                                      \
    (GM_DRIVING_OPTIONS | GM_OPTION(robot_radius) | GM_OPTION(inflation_radius) |                            \
     GM_OPTION(cost_scaling_factor))
#define GM_TERRAIN .channels = GM_CHANNEL(details)

/* LAYER(name, unit, the options that it reads, meaning, further members of gm_layer)
 * Its recipe is the function gm_make_NAME. */
/* clang-format off */
#define GM_RECIPE_LAYERS(LAYER)                                                                              \
    LAYER(median, "m", 0, "The median height, exact.", .needs_points = true)                                 \
    LAYER(p95, "m", 0, "A percentile of the heights, exact. Any from p0 to p100, such as p5 or p99.9.",      \
          .needs_points = true)                                                                              \
    LAYER(filled, GM_HEIGHT, GM_FILL_OPTIONS, "The top surface, with gaps and the blind spot closed.",       \
          GM_TERRAIN)                                                                                        \
    LAYER(slope, "degrees", GM_RELIEF_OPTIONS, "The tilt of the plane fitted to filled.", GM_TERRAIN)        \
    LAYER(normal_x, "", GM_RELIEF_OPTIONS, "The x of the fitted plane's upward unit normal.", GM_TERRAIN)    \
    LAYER(normal_y, "", GM_RELIEF_OPTIONS, "The y of the fitted plane's upward unit normal.", GM_TERRAIN)    \
    LAYER(normal_z, "", GM_RELIEF_OPTIONS, "The z of the fitted plane's upward unit normal.", GM_TERRAIN)    \
    LAYER(roughness, "m", GM_RELIEF_OPTIONS, "The RMS distance of filled from the fitted plane.",            \
          GM_TERRAIN)                                                                                        \
    LAYER(step, "m", GM_RELIEF_OPTIONS, "The tallest ledge in filled within radius; 0 on any plane.",        \
          GM_TERRAIN)                                                                                        \
    LAYER(ground, GM_HEIGHT, GM_FILL_OPTIONS, "The bare surface, also under cars and trees.", GM_TERRAIN)    \
    LAYER(height, "m", GM_FILL_OPTIONS, "filled less ground.", GM_TERRAIN)                                   \
    LAYER(traversability, "", GM_DRIVING_OPTIONS,                                                            \
          "1 on level ground, falling to 0 at any of the robot's limits.",                                   \
          GM_TERRAIN)                                                                                        \
    LAYER(occupancy, "", GM_DRIVING_OPTIONS, "0 free, 100 blocked, -1 unknown.",                             \
          GM_TERRAIN, .unknown = GM_UNKNOWN, .is_code = true)                                                \
    LAYER(distance, "m", GM_DRIVING_OPTIONS, "To the nearest blocked cell, exact.",                          \
          GM_TERRAIN, .is_across = true)                                                                     \
    LAYER(cost, "", GM_COST_OPTIONS,                                                                         \
          "Nav2's inflation: 254 blocked, 253 within robot_radius, then down to 0; 255 unknown.",            \
          GM_TERRAIN, .unknown = GM_COST_UNKNOWN, .is_code = true)                                           \
    LAYER(floor, GM_HEIGHT, GM_FILL_OPTIONS, "The surface that the robot would stand on.", GM_TERRAIN)       \
    LAYER(seen, "", GM_FILL_OPTIONS, "1 where filled was measured, and 0 where it was filled in.",           \
          GM_TERRAIN, .is_code = true)                                                                       \
    LAYER(upper_bound, GM_HEIGHT, GM_OPTION(start_radius), "The lowest ray over a cell that has no points.", \
          GM_TERRAIN)
/* clang-format on */
