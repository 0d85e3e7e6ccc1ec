/* grid/backend/ops.h: the list of operations. Both backends make their loops from it, so a new one touches
 * neither.
 *
 * An operation NAME is a struct gm_NAME_args and an inline function gm_NAME(args, col, row), which is called
 * once for each place, in any order. `grain` is how many places are worth handing to a CPU thread.
 *
 * Where few places have much to do, a GPU would keep most threads waiting for them. So a sifted operation
 * also has gm_NAME_sift(args, col, row), and runs only where that is true. Where those few have long loops
 * too, the operation is a team's (base/team.h): gm_NAME_sift(args, col, row, found) does what is quick, and
 * if it returns true, a team calls gm_NAME(args, found) with the gm_NAME_case that it filled in.
 *
 * An operation on a neighbourhood is called as gm_NAME(args, near, cell), and returns that cell's value. It
 * sees one layer through a tile (grid/terrain/neighbourhood.h): in shared memory on a GPU, and on the stack
 * on a CPU. */
#pragma once

#include "grid/backend/backend.h"
#include "grid/cells/cell_layers.h"
#include "grid/cells/percentile.h"
#include "grid/cells/rescaling.h"
#include "grid/fusion/residuals.h"
#include "grid/fusion/update.h"
#include "grid/output/arrays.h"
#include "grid/output/formula.h"
#include "grid/output/interpolation.h"
#include "grid/output/reshape.h"
#include "grid/planning/sweep.h"
#include "grid/planning/zone_cells.h"
#include "grid/sensors/fans.h"
#include "grid/sensors/survey.h"
#include "grid/sensors/timing.h"
#include "grid/terrain/blind_spot.h"
#include "grid/terrain/distance.h"
#include "grid/terrain/floors.h"
#include "grid/terrain/ground.h"
#include "grid/terrain/growing.h"
#include "grid/terrain/heights.h"
#include "grid/terrain/openings.h"
#include "grid/terrain/reflections.h"
#include "grid/terrain/shadows.h"

/* clang-format off */
#define GM_PLAIN_OPS(OP)        \
    OP(read_cell_layers, 8192)  \
    OP(time_sectors, 2048)      \
    OP(time_columns, 1024)      \
    OP(pick_residuals, 8192)    \
    OP(survey_points, 8192)     \
    OP(number_slots, 4096)      \
    OP(forget_cells, 16384)     \
    OP(sight_scan, 8192)        \
    OP(bound_cells, 4096)       \
    OP(merge_tiles, 4096)       \
    OP(mark_changed, 32768)     \
    OP(sample_layer, 8192)      \
    OP(mark_values, 32768)      \
    OP(raise_heights, 65536)    \
    OP(rescale_cells, 4096)     \
    OP(from_metres, 65536)      \
    OP(halve, 16384)            \
    OP(gather, 32768)           \
    OP(split_indices, 32768)    \
    OP(to_centers, 32768)       \
    OP(crop, 65536)             \
    OP(north_up, 65536)         \
    OP(narrow, 65536)           \
    OP(list_values, 16384)      \
    OP(read_percentile, 8192)   \
    OP(read_heights, 16384)     \
    OP(find_footing, 32)        \
    OP(find_feet, 32)           \
    OP(leave_ceilings, 32768)   \
    OP(read_upper_bound, 32768) \
    OP(read_seen, 65536)        \
    OP(read_floor, 16384)       \
    OP(mask_known, 1024)        \
    OP(look_out, 1024)          \
    OP(find_sampled, 2048)      \
    OP(erode, 16384)            \
    OP(open_blocks, 16384)      \
    OP(seed_ground, 16384)      \
    OP(grow_ground, 16384)      \
    OP(review_ground, 2048)     \
    OP(fill_amid, 2048)         \
    OP(level_blocks, 2048)      \
    OP(settle_ground, 16384)    \
    OP(flag_seen, 65536)        \
    OP(close_slits, 16384)      \
    OP(doubt_fills, 65536)      \
    OP(pick_disc, 16384)        \
    OP(sum_disc, 256)           \
    OP(fill_disc, 32768)        \
    OP(vouch_disc, 1024)        \
    OP(evaluate, 8192)          \
    OP(subtract, 65536)         \
    OP(mark_cells, 65536)       \
    OP(draw_zones, 256)         \
    OP(widen_occupancy, 65536)  \
    OP(pack_occupancy, 1024)    \
    OP(sweep_paths, 512)        \
    OP(read_occupancy, 65536)   \
    OP(spread_columns, 32768)   \
    OP(spread_farther, 65536)   \
    OP(transpose, 65536)        \
    OP(scan_rows, 32)           \
    OP(inflate, 16384)

#define GM_SIFTED_OPS(OP)       \
    OP(judge_returns, 16384)    \
    OP(fuse_scan, 4096)         \
    OP(find_voids, 16384)       \
    OP(bridge_gaps, 16384)

#define GM_TEAM_OPS(OP)         \
    OP(fan_rays, 64)            \
    OP(find_airborne, 16384)    \
    OP(clear_along_rays, 2048)  \
    OP(find_moved, 16384)       \
    OP(drop_reflections, 16384) \
    OP(pool_blocks, 1024)       \
    OP(widen_voids, 32768)      \
    OP(fit_disc, 1)             \
    OP(cast_shadows, 128)

#define GM_OPS(OP) GM_PLAIN_OPS(OP) GM_SIFTED_OPS(OP) GM_TEAM_OPS(OP)

#define GM_NEAR_OPS(OP)         \
    OP(drop_ghosts)             \
    OP(find_slope)              \
    OP(find_normal)             \
    OP(find_roughness)          \
    OP(find_ledges)             \
    OP(find_greatest)           \
    OP(find_risk)               \
    OP(review_risk)
/* clang-format on */

#define GM_OP_ID(name, grain) GM_OP_##name,
#define GM_NEAR_OP_ID(name) GM_OP_##name,
typedef enum { GM_OPS(GM_OP_ID) GM_NEAR_OPS(GM_NEAR_OP_ID) GM_OP_COUNT } gm_op;

#define GM_NEAR_OP_MARK(name) | (op == GM_OP_##name)
GM_INLINE bool gm_is_near_op(int op)
{
    return 0 GM_NEAR_OPS(GM_NEAR_OP_MARK);
}

/* gm_NAME_at(args, col, row) does all of one place, for a thread that is a team by itself. */
#define GM_PLACE_FUNCTION(name)                                                                              \
    GM_INLINE void gm_##name##_at(const gm_##name##_args *args, uint32_t col, uint32_t row)
#define GM_PLAIN_PLACE(name, grain)                                                                          \
    GM_PLACE_FUNCTION(name)                                                                                  \
    {                                                                                                        \
        gm_##name(args, col, row);                                                                           \
    }
#define GM_SIFTED_PLACE(name, grain)                                                                         \
    GM_PLACE_FUNCTION(name)                                                                                  \
    {                                                                                                        \
        if (gm_##name##_sift(args, col, row))                                                                \
            gm_##name(args, col, row);                                                                       \
    }
#define GM_TEAM_PLACE(name, grain)                                                                           \
    GM_PLACE_FUNCTION(name)                                                                                  \
    {                                                                                                        \
        gm_##name##_case found;                                                                              \
        if (gm_##name##_sift(args, col, row, &found))                                                        \
            gm_##name(args, &found);                                                                         \
    }
GM_PLAIN_OPS(GM_PLAIN_PLACE)
GM_SIFTED_OPS(GM_SIFTED_PLACE)
GM_TEAM_OPS(GM_TEAM_PLACE)

/* GM_RUN(queue, narrow, width, height, .from = a, .to = b) */
#define GM_RUN(queue, name, width, height, ...)                                                              \
    gm_run(queue, GM_OP_##name, &(gm_##name##_args){__VA_ARGS__}, width, height)
