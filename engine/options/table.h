/* engine/options/table.h: the table of the engine's options. A row gives gm_options its member, and is all
 * that parsing, defaults, a map's description and the lists of options need. */
#pragma once

#include "engine/options/params.h"
#include "engine/options/types.h"
#include "engine/units.h"

#define GM_UNIT_CHOICES GM_CHOICES("m", "ft", "us-ft")

/* OPTION(name, type, where it is taken, meaning, further members of gm_option) */
/* clang-format off */
#define GM_OPTIONS(OPTION)                                                                                   \
    OPTION(radius, number, GM_TERRAIN_OPTIONS,                                                               \
           "How far slope, normals, roughness and step look each way; one cell at least.",                   \
           .standard = "0", .unit = "m", .most = 1e6, .most_cells = GM_MAX_REACH)                            \
    OPTION(fill, number, GM_TERRAIN_OPTIONS, "The widest gap that is closed.",                               \
           .standard = "0", .unit = "m", .most = 1e6, .most_cells = GM_LONGEST_WALK)                         \
    OPTION(start_radius, number, GM_TERRAIN_OPTIONS,                                                         \
           "The blind spot where the map began, which is taken as a plane. Above 0, rays are cast.",         \
           .standard = "0", .unit = "m", .most = 1e6, .most_cells = GM_LONGEST_WALK)                         \
    OPTION(object_size, number, GM_TERRAIN_OPTIONS, "The width of the widest thing that is not ground.",     \
           .standard = "16", .unit = "m", .most = 1e6)                                                       \
    OPTION(block, formula, GM_TERRAIN_OPTIONS, "A formula. Cells where it holds are blocked.")               \
    OPTION(channels, fields, GM_POINT_OPTIONS | GM_TERRAIN_OPTIONS,                                          \
           "Further fields of the points, each kept as a layer: [NAME=]FIELD:RULE,...")                      \
    OPTION(layer, text, GM_TERRAIN_OPTIONS, "A formula, which makes a layer of that name.")                  \
    OPTION(max_slope, number, GM_TERRAIN_OPTIONS, "The steepest slope that the robot drives on.",            \
           .standard = "25", .unit = "degrees", .least = 0.001, .most = 90)                                  \
    OPTION(max_step, number, GM_TERRAIN_OPTIONS, "The tallest ledge that the robot gets over.",              \
           .standard = "0.1", .unit = "m", .least = 0.0001, .most = 1e6)                                     \
    OPTION(max_roughness, number, GM_TERRAIN_OPTIONS, "The roughest ground that the robot drives on.",       \
           .standard = "0.1", .unit = "m", .least = 0.0001, .most = 1e6)                                     \
    OPTION(robot_height, number, GM_TERRAIN_OPTIONS,                                                         \
           "The robot passes under what is higher above the ground.",                                        \
           .standard = "1", .unit = "m", .least = 0.001, .most = 1e6)                                        \
    OPTION(robot_radius, number, GM_TERRAIN_OPTIONS, "The robot's inscribed radius.",                        \
           .standard = "0.1", .unit = "m", .most = 1e6, .most_cells = GM_LONGEST_WALK)                       \
    OPTION(inflation_radius, number, GM_TERRAIN_OPTIONS, "How far cost reaches from a blocked cell.",        \
           .standard = "0.55", .unit = "m", .most = 1e6, .most_cells = GM_LONGEST_WALK)                      \
    OPTION(cost_scaling_factor, number, GM_TERRAIN_OPTIONS, "How fast cost falls beyond robot_radius.",      \
           .standard = "10", .unit = "1/m", .most = 1e6)                                                     \
    OPTION(resolution, positive, GM_GRID_OPTIONS, "A cell's side, or auto to suit the points.",              \
           .standard = "0.1", .least = 1e-9, .most = 1e9, .may_be_automatic = true)                          \
    OPTION(bounds, bounds, GM_GRID_OPTIONS, "The grid's edges, or auto to fit the points.")                  \
    OPTION(size, size, GM_GRID_OPTIONS, "The grid's cells along x and y.", .standard = "600x600")            \
    OPTION(center, xy, GM_GRID_OPTIONS | GM_MOVE_OPTIONS, "The middle of the grid, or of a map's window.")   \
    OPTION(crop, box, GM_RASTER_OPTIONS, "The only part of the grid that is made.")                          \
    OPTION(unit, choice, GM_UNIT_OPTIONS, "The unit of x and y, in place of the coordinate system's.",       \
           .choices = GM_UNIT_CHOICES)                                                                       \
    OPTION(z_unit, choice, GM_UNIT_OPTIONS, "The unit of heights, in place of the coordinate system's.",     \
           .choices = GM_UNIT_CHOICES)                                                                       \
    OPTION(pose, pose, GM_POINT_OPTIONS, "From the points' frame to the grid's.")                            \
    OPTION(end_pose, pose, GM_POINT_OPTIONS, "The pose at the sweep's end; pose is then that at its start.") \
    OPTION(span, span, GM_POINT_OPTIONS, "The values of the points' time field at pose and at end_pose.")    \
    OPTION(sensor, xyz, GM_POINT_OPTIONS, "Where the sensor is, in the points' frame.")                      \
    OPTION(zmin, number, GM_POINT_OPTIONS, "Drops lower points, after the pose.",                            \
           .least = -HUGE_VAL, .most = HUGE_VAL)                                                             \
    OPTION(zmax, number, GM_POINT_OPTIONS, "Drops higher points, after the pose.",                           \
           .least = -HUGE_VAL, .most = HUGE_VAL)                                                             \
    OPTION(ceiling, number, GM_POINT_OPTIONS, "Drops points that are further above the sensor.",             \
           .least = -HUGE_VAL, .most = HUGE_VAL)                                                             \
    OPTION(min_range, number, GM_POINT_OPTIONS, "Drops points nearer to the sensor.",                        \
           .standard = "0", .most = HUGE_VAL)                                                                \
    OPTION(max_range, number, GM_POINT_OPTIONS, "Drops points further from the sensor.", .most = HUGE_VAL)   \
    OPTION(exclude, cuboid, GM_POINT_OPTIONS, "Drops the points in a box of their own frame.")               \
    OPTION(classes, classes, GM_POINT_OPTIONS, "The classes to keep, or with a minus to drop.")              \
    OPTION(returns, returns, GM_POINT_OPTIONS, "The returns of each pulse to keep.")                         \
    OPTION(follow, flag, GM_MAP_OPTIONS, "Centres the window on each batch.", .standard = "false")           \
    OPTION(persist, choice, GM_MAP_OPTIONS, "When changes reach the disk.",                                  \
           .standard = "sync", .choices = GM_CHOICES("sync", "interval", "never"))                           \
    OPTION(max_age, positive, GM_MAP_OPTIONS, "Forgets a cell that has had no point for longer.",            \
           .unit = "s", .most = HUGE_VAL)                                                                    \
    OPTION(max_disk, bytes, GM_MAP_OPTIONS, "The size of a map's file past which its oldest tiles go.",      \
           .unit = "bytes", .least = 1 << 20, .most = 0x1p50, .is_shown_if_given = true)                     \
    OPTION(variance_growth, number, GM_MAP_OPTIONS, "What each second adds to elevation_variance.",          \
           .standard = "1e-5", .unit = "m^2/s", .most = 1000)                                                \
    OPTION(noise, choice, GM_FUSION_OPTIONS, "The sensor's noise model.",                                    \
           .standard = "lidar", .choices = GM_CHOICES("lidar", "depth", "kinect"))                           \
    OPTION(noise_floor, number, GM_FUSION_OPTIONS, "A deviation that each measurement has besides.",         \
           .standard = "0.01", .unit = "m", .most = 1000)                                                    \
    OPTION(gate, number, GM_FUSION_OPTIONS, "An outlier is more deviations from the estimate.",              \
           .standard = "3", .most = 1e9)                                                                     \
    OPTION(min_jump, number, GM_FUSION_OPTIONS, "An outlier is also further from the estimate.",             \
           .standard = "0.08", .unit = "m", .most = HUGE_VAL)                                                \
    OPTION(clear_rays, flag, GM_FUSION_OPTIONS, "Removes what rays pass through.", .standard = "false")      \
    OPTION(clear_range, number, GM_FUSION_OPTIONS, "How far from the sensor rays clear cells.",              \
           .standard = "20", .unit = "m", .most = 10000)                                                     \
    OPTION(clear_after, whole, GM_FUSION_OPTIONS, "How many batches must see through a cell.",               \
           .standard = "3", .least = 1, .most = 1000)                                                        \
    OPTION(align, flag, GM_FUSION_OPTIONS, "Fits each batch's height, roll and pitch to the map.",           \
           .standard = "false", .is_shown_if_given = true)                                                   \
    OPTION(window, box, GM_OUTPUT_OPTIONS | GM_REGION_OPTIONS, "The part of the grid that is meant.")        \
    OPTION(stamp, stamp, GM_BATCH_OPTIONS, "The batch's time.", .unit = "s")                                 \
    OPTION(since, whole, GM_CHANGES_OPTIONS, "Lists the cells that changed after this version.",             \
           .most = 0x1p53)                                                                                   \
    OPTION(footprint, text, GM_PATH_OPTIONS, "The corners of the robot whose paths are checked.")            \
    OPTION(at, text, GM_LOOKUP_OPTIONS, "The positions to look up.")                                         \
    OPTION(method, choice, GM_SAMPLE_OPTIONS, "How a position gets its value.",                              \
           .standard = "nearest", .choices = GM_CHOICES("nearest", "bilinear"))
/* clang-format on */

enum { GM_PERSIST_SYNC, GM_PERSIST_INTERVAL, GM_PERSIST_NEVER };
enum { GM_NEAREST, GM_BILINEAR };

#define GM_OPTION_NUMBER(name, ...) GM_OPTION_##name,
enum { GM_OPTIONS(GM_OPTION_NUMBER) GM_OPTION_COUNT };

/* Sets of options are masks. Only layers have them, so the options that layers read come first. */
#define GM_OPTION(name) (1ULL << GM_OPTION_##name)

#define GM_OPTION_MEMBER(name, type, ...) gm_##type##_value name;
#define GM_OPTION_FLAG(name, ...) bool name;
typedef struct {
    GM_OPTIONS(GM_OPTION_MEMBER)
    union {
        struct {
            GM_OPTIONS(GM_OPTION_FLAG)
        } has; /* Whether each was given, and is not only its default. */
        bool given[GM_OPTION_COUNT];
    };
    gm_units units; /* That a read takes the cells to be in. All zeros for the snapshot's own. */
    struct gm_own_layers *own_layers; /* Of its channels and formulas; NULL if there are none. */
    gm_params params; /* All that were given, those of other tables too. Text is borrowed from it. */
} gm_options;

extern const gm_option gm_option_table[GM_OPTION_COUNT + 1];
