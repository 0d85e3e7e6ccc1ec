/* grid/sensors/survey.h: the first pass over a sparse scan. It finds the cells that points reach, so that
 * only those get memory, and draws the range image. No point's value reaches a cell here. */
#pragma once

#include "grid/geometry/tile.h"
#include "grid/sensors/point.h"
#include "grid/sensors/range_image.h"

typedef struct {
    gm_layout layout;
    gm_rules rules;
    gm_geometry grid;
    const uint8_t *records;
    uint32_t *slots;       /* Those of the cells that are reached, and had none, get GM_SLOT_WANTED. */
    uint8_t *touched;      /* A flag for each tile under the grid. */
    gm_range_image *image; /* May be NULL. */
    gm_track track;
} gm_survey_points_args;

#define GM_SLOT_WANTED UINT32_MAX

GM_INLINE bool gm_want_slot(uint32_t *slot)
{
#ifdef __CUDACC__
    if (*slot)
        return false;
    *slot = GM_SLOT_WANTED;
#else
    if (__atomic_load_n(slot, __ATOMIC_RELAXED))
        return false;
    __atomic_store_n(slot, GM_SLOT_WANTED, __ATOMIC_RELAXED);
#endif
    return true;
}

GM_INLINE void gm_reach_cell(const gm_survey_points_args *args, int32_t cell)
{
    const gm_geometry *grid = &args->grid;
    if (cell >= 0 && gm_want_slot(&args->slots[cell])) {
        gm_tile_range tiles = gm_tiles_under(grid);
        gm_tile_place place = {gm_tile_of(grid->col + (uint32_t)cell % grid->width),
                               gm_tile_of(grid->row + (uint32_t)cell / grid->width)};
        gm_raise_flag(&args->touched[gm_range_index(&tiles, place)]);
    }
}

GM_INLINE void gm_survey_points(const gm_survey_points_args *args, uint32_t i, GM_UNUSED uint32_t unused)
{
    const gm_rules *rules = &args->rules;
    const gm_geometry *grid = &args->grid;
    const uint8_t *record = args->records + (size_t)i * args->layout.stride;
    gm_sample point;
    double at[3];
    gm_read_position(&args->layout, record, i, at);
    double range = rules->has_range ? gm_range_of(rules, at[0], at[1], at[2]) : 0;
    if (range < rules->min_range || gm_is_excluded(rules, &args->layout, record, at))
        return;
    gm_sample_locate(&point, rules, &args->layout, record, at);
    gm_reach_cell(args,
                  gm_place(rules, grid, point.x, point.y, point.z, point.value, range > rules->max_range));
    /* A return that is too high, low or far for the map still shows that the way to it was free. */
    if (!args->image || gm_is_saturated(&args->layout, record))
        return;
    double eye[3];
    gm_eye_towards(&args->track, point.x, point.y, eye);
    gm_range_image_add(args->image, gm_draw_ray((float)(point.x - eye[0]), (float)(point.y - eye[1]),
                                                (float)(point.z - eye[2])));
}

/* Numbers the wanted slots, over each row of each tile under the grid. Which cell gets which changes no
 * value. */
typedef struct {
    gm_geometry grid;
    const uint8_t *touched;
    uint32_t *slots;
    uint32_t *taken;
} gm_number_slots_args;

GM_INLINE void gm_number_slots(const gm_number_slots_args *args, uint32_t line, uint32_t tile)
{
    if (!args->touched[tile])
        return;
    const gm_geometry *grid = &args->grid;
    gm_tile_range tiles = gm_tiles_under(grid);
    gm_geometry whole = gm_tile_grid(grid, gm_range_place(&tiles, tile));
    int64_t west = GM_MAX(whole.col, grid->col),
            east = GM_MIN(whole.col + GM_TILE_SIDE, grid->col + grid->width);
    if (!gm_grid_has(grid, west, whole.row + line))
        return;
    uint32_t *slots = &args->slots[gm_index_in(grid, west, whole.row + line)], wanted = 0;
    for (int64_t x = 0; x < east - west; x++)
        wanted += slots[x] == GM_SLOT_WANTED;
    uint32_t last = wanted ? gm_count_up(args->taken, wanted) : 0;
    for (int64_t x = 0; wanted && x < east - west; x++)
        slots[x] = slots[x] == GM_SLOT_WANTED ? ++last : slots[x];
}
