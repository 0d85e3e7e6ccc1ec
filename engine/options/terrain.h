/* engine/options/terrain.h: the options of terrain layers. Parsing, checks and GET /v1/layers read this list.
 */
#pragma once

#include "base/error.h"
#include "grid/terrain/neighbourhood.h"

enum { GM_LONGEST_WALK = 1000 }; /* In cells. */

/* OPTION(name, default, least, most, most in cells or 0, unit, meaning) */
/* clang-format off */
#define GM_EACH_TERRAIN_OPTION(OPTION)                                                                           \
    OPTION(radius, 0, 0, 1e6, GM_MAX_REACH, "m",                                                             \
           "How far slope, normals, roughness and step look each way; one cell at least.")                   \
    OPTION(fill, 0, 0, 1e6, GM_LONGEST_WALK, "m", "The widest gap that is closed.")                          \
    OPTION(start_radius, 0, 0, 1e6, GM_LONGEST_WALK, "m",                                                    \
           "The blind spot around the sensor, which is taken as a plane fitted to the ground around it.")    \
    OPTION(object_size, 16, 0, 1e6, 0, "m", "The width of the widest thing that is not ground.")             \
    OPTION(max_slope, 25, 0.001, 90, 0, "degrees", "The steepest slope that the robot drives on.")           \
    OPTION(max_step, 0.1, 0.0001, 1e6, 0, "m", "The tallest ledge that the robot gets over.")                \
    OPTION(max_roughness, 0.1, 0.0001, 1e6, 0, "m", "The roughest ground that the robot drives on.")         \
    OPTION(robot_height, 1, 0.001, 1e6, 0, "m", "The robot passes under what is higher above the ground.")   \
    OPTION(robot_radius, 0.1, 0, 1e6, GM_LONGEST_WALK, "m", "The robot's inscribed radius.")                 \
    OPTION(inflation_radius, 0.55, 0, 1e6, GM_LONGEST_WALK, "m", "How far cost reaches from a blocked cell.")\
    OPTION(cost_scaling_factor, 10, 0, 1e6, 0, "1/m", "How fast cost falls beyond robot_radius.")
/* clang-format on */

#define GM_TERRAIN_MEMBER(name, ...) double name;
typedef struct {
    GM_EACH_TERRAIN_OPTION(GM_TERRAIN_MEMBER)
} gm_terrain_options;

/* An option's place in the table, and its bit in a set. */
#define GM_TERRAIN_INDEX(name) (offsetof(gm_terrain_options, name) / sizeof(double))
#define GM_TERRAIN_BIT(name) (1U << GM_TERRAIN_INDEX(name))

enum { GM_TERRAIN_OPTION_COUNT = sizeof(gm_terrain_options) / sizeof(double) };

typedef struct {
    const char *name;
    double standard, least, most;
    int most_cells;
    const char *unit, *meaning;
} gm_terrain_option;

extern const gm_terrain_option gm_terrain_option_rows[GM_TERRAIN_OPTION_COUNT];

gm_terrain_options gm_terrain_defaults(void);
/* The set of options in which the two differ. */
unsigned gm_terrain_differences(const gm_terrain_options *a, const gm_terrain_options *b);
/* The whole cells in a length. 0.3 at 0.1 is 3. */
double gm_whole_cells(double length, double resolution);
/* Fails if one of a set of options spans too many cells. */
bool gm_terrain_check(const gm_terrain_options *options, unsigned set, double resolution, gm_error *err);
