/* grid/ops.h: the list of operations. Both backends make their loops from it, so a new one touches neither.
 *
 * An operation NAME is a struct gm_NAME_args and an inline function gm_NAME(args, col, row), which is called
 * once for each place, in any order. `grain` is how many places are worth handing to a CPU thread. */
#pragma once

#include "grid/backend.h"
#include "grid/ops/arrays.h"
#include "grid/ops/map.h"
#include "grid/ops/placing.h"
#include "grid/ops/quantities.h"
#include "grid/ops/sample.h"

/* clang-format off */
#define GM_OPS(OP)              \
    OP(read_quantities, 8192)   \
    OP(find_rays, 32768)        \
    OP(judge_cells, 4096)       \
    OP(renew_cells, 4096)       \
    OP(gather_cells, 8192)      \
    OP(mark_changed, 32768)     \
    OP(sample_layer, 8192)      \
    OP(mark_values, 32768)      \
    OP(gather, 32768)           \
    OP(split_indices, 32768)    \
    OP(to_centers, 32768)       \
    OP(north_up, 65536)         \
    OP(narrow, 65536)
/* clang-format on */

#define GM_OP_ID(name, grain) GM_OP_##name,
typedef enum { GM_OPS(GM_OP_ID) GM_OP_COUNT } gm_op;

/* GM_RUN(queue, narrow, width, height, .from = a, .to = b) */
#define GM_RUN(queue, name, width, height, ...)                                                              \
    gm_run(queue, GM_OP_##name, &(gm_##name##_args){__VA_ARGS__}, width, height)
