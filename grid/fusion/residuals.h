/* grid/fusion/residuals.h: picks some of a scan's points on a map's level cells, and how far above them they
 * lie. A hash of each point decides which, so their order does not count. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/sensors/point.h"

enum { GM_RESIDUALS = 1024, GM_SPREAD_POINTS = 64 };

/* How far a point may be from the sensor along x and y, and from its cell's height. */
#define GM_ALIGN_REACH 16.0
#define GM_ALIGN_GAP 1.0

/* A point's rank, then its dx, dy and residual in 14 bits each. 0 is none. */
typedef struct {
    uint64_t level[GM_RESIDUALS];
    uint64_t any[GM_SPREAD_POINTS]; /* Of the whole scan. In place of a residual, one of the flags below. */
} gm_residuals;

enum { GM_ON_LEVEL = 1, GM_ON_UNEVEN = 2 };

GM_INLINE uint64_t gm_pack_part(double value, double limit, int at)
{
    return (uint64_t)(int64_t)((value / limit + 1) * 8191 + 0.5) << at;
}

GM_INLINE float gm_unpack_part(uint64_t word, double limit, int at)
{
    return (float)((int32_t)(word >> at & 16383) - 8191) * (float)(limit / 8191);
}

GM_INLINE uint64_t gm_scramble(uint64_t word)
{
    word = (word ^ word >> 31) * 0x9e3779b97f4a7c15U;
    return (word ^ word >> 29) * 0xbf58476d1ce4e5b9U;
}

/* Null for a cell with no points. */
GM_INLINE double gm_elevation_at(const gm_cells *map, uint32_t col, uint32_t row)
{
    if (col >= map->grid.width || row >= map->grid.height)
        return gm_null();
    gm_cell cell = gm_cell_at(map, col, row);
    return gm_has_points(map, cell) ? GM_GET(cell, estimate)->height : gm_null();
}

GM_INLINE bool gm_has_slab_between(const gm_details *details, double low, double high)
{
    int64_t base = gm_slab_of(gm_from_key(~details->bottom));
    int64_t first = GM_MAX(gm_slab_of(low) - base, (int64_t)0),
            last = GM_MIN(gm_slab_of(high) - base, (int64_t)63);
    return first <= last && (details->slabs >> first << (63 - last + first));
}

/* A thin sheet that its neighbours go on with. A ceiling will do, as it hides the floor's height. */
GM_INLINE bool gm_is_level_sheet(const gm_cells *map, uint32_t col, uint32_t row, double height, double z,
                                 double eye)
{
    const double thin = 0.08, apart = 0.5, steepest = 0.27;
    /* The two sides of a deck or a shelf are not one surface. */
    uint64_t topside = gm_sight_at(map, col, row).topside;
    if (topside && (gm_slab_of_topside(topside) >= gm_slab_of(height - thin)) != (z < eye))
        return false;
    const gm_details *details = gm_details_at(map, col, row);
    double below = height - gm_from_key(~details->bottom), above = gm_from_key(details->top) - height;
    if ((above > thin && above < apart) ||
        (below > thin && (below < apart || gm_has_slab_between(details, height - apart, height - 2 * thin))))
        return false;
    /* The point is of another sheet in the cell, such as the floor under a table. */
    if (fabs(z - height) > apart / 2 && gm_has_slab_between(details, z - thin, z + thin))
        return false;
    int agreeing = 0;
    for (uint32_t i = 0; i < 9; i++) {
        double rise = fabs(gm_elevation_at(map, col + i % 3 - 1, row + i / 3 - 1) - height);
        bool agrees = rise <= 0.02 + steepest * map->grid.resolution;
        if (!agrees && rise < apart)
            return false;
        agreeing += agrees;
    }
    return agreeing > 1;
}

typedef struct {
    gm_layout layout;
    gm_rules rules;
    gm_cells map;
    const uint8_t *records;
    gm_residuals *residuals; /* Zeros at first. */
} gm_pick_residuals_args;

/* Cells vie for a slot first, and then their points, so that a crowded cell counts once. */
GM_INLINE uint64_t gm_hash_of_cell(int32_t cell)
{
    return gm_scramble((uint64_t)cell + 1);
}

GM_INLINE uint64_t gm_rank_of_cell(uint64_t hash)
{
    return hash >> 52 | 1;
}

/* Whether a word that is at most this, in the bits from `lowest` up, could still take one of a cell's slots.
 */
GM_INLINE bool gm_may_be_picked(const gm_residuals *residuals, uint64_t hash, uint64_t word, int lowest)
{
    return word >> lowest >= gm_peek_word(&residuals->level[(hash >> 32) % GM_RESIDUALS]) >> lowest ||
           word >> lowest >= gm_peek_word(&residuals->any[(hash >> 32) % GM_SPREAD_POINTS]) >> lowest;
}

GM_INLINE void gm_pick_residuals(const gm_pick_residuals_args *args, uint32_t i, GM_UNUSED uint32_t unused)
{
    const gm_rules *rules = &args->rules;
    const uint8_t *record = args->records + (size_t)i * args->layout.stride;
    gm_sample point;
    double at[3];
    gm_read_position(&args->layout, record, i, at);
    gm_sample_locate(&point, rules, &args->layout, record, at);
    int32_t cell = gm_place(rules, &args->map.grid, point.x, point.y, point.z, point.z,
                            gm_is_dropped(rules, &args->layout, record, at));
    double dx = point.x - rules->origin[0], dy = point.y - rules->origin[1];
    if (cell < 0 || !(fabs(dx) < GM_ALIGN_REACH && fabs(dy) < GM_ALIGN_REACH))
        return;
    uint64_t of_cell = gm_hash_of_cell(cell);
    uint64_t of_point = gm_scramble(gm_bits_of(at[0]) ^ gm_scramble(gm_bits_of(at[1])));
    uint64_t word = gm_rank_of_cell(of_cell) << 52 | of_point >> 54 << 42 |
                    gm_pack_part(dx, GM_ALIGN_REACH, 28) | gm_pack_part(dy, GM_ALIGN_REACH, 14);
    uint64_t *slot = &args->residuals->level[(of_cell >> 32) % GM_RESIDUALS];
    uint64_t *any = &args->residuals->any[(of_cell >> 32) % GM_SPREAD_POINTS];
    if (!gm_may_be_picked(args->residuals, of_cell, word, 14))
        return;
    uint32_t col = (uint32_t)cell % args->map.grid.width, row = (uint32_t)cell / args->map.grid.width;
    double height = gm_elevation_at(&args->map, col, row);
    bool is_near = fabs(point.z - height) < GM_ALIGN_GAP;
    bool is_level = is_near && gm_is_level_sheet(&args->map, col, row, height, point.z, rules->origin[2]);
    gm_raise_word(any, word | (is_level ? GM_ON_LEVEL : is_near ? GM_ON_UNEVEN : 0));
    if (is_level)
        gm_raise_word(slot, word | gm_pack_part(point.z - height, GM_ALIGN_GAP, 0));
}
