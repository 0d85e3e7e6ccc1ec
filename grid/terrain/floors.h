/* grid/terrain/floors.h: the surface that a robot meets in each cell that has points. */
#pragma once

#include "grid/fusion/kalman.h"
#include "grid/terrain/columns.h"

/* A cell's floor is the highest thing in it that the robot does not fit under. */
typedef struct {
    gm_cells cells;
    const double *highs, *ground;
    double robot_height;
    double least_face;   /* Lower faces are left as they are, or they would roughen a flight of stairs. */
    const float *passes; /* May be NULL. */
    double *floors;
    float *standing; /* How far that is above the ground; 0 where there is none. */
} gm_read_floor_args;

GM_INLINE double gm_floor_under_overhang(const gm_read_floor_args *args, uint32_t col, uint32_t row,
                                         double ground)
{
    gm_column column = gm_column_at(&args->cells, col, row);
    double ceiling = ground + args->robot_height;
    if (column.bottom > ceiling)
        return gm_null();
    int64_t ground_slab = gm_slab_of(ground + GM_NOISE_SPAN / 2);
    /* Nothing is known of the room above the last slab. */
    if (ground_slab - column.base > 63)
        return column.top;
    uint64_t between = gm_slabs_between(&column, ground_slab + 1, gm_slab_of(ceiling));
    if (!between)
        return gm_slabs_between(&column, ground_slab - 3, ground_slab) ? ground : gm_null();
    double z = gm_middle_of_slab(column.base + gm_highest_bit(between));
    /* Under an overhang, no filter would ever take a speck of dust out of a map. */
    bool is_dust =
        args->cells.tiles && !(between & (between - 1)) && !gm_has_company(&args->cells, col, row, z);
    return is_dust ? ground : z;
}

/* One speck over the floor, beside a wall and nothing else: noise has carried it across the cell's edge. */
GM_INLINE bool gm_is_spill_of_a_wall(const gm_cells *cells, uint32_t col, uint32_t row, double z,
                                     double ground)
{
    gm_column own = gm_column_at(cells, col, row);
    int64_t slab = gm_slab_of(z), floor_slab = gm_slab_of(ground + GM_NOISE_SPAN / 2);
    uint64_t above = gm_slabs_between(&own, floor_slab + 1, own.base + 63);
    if ((above & (above - 1)) || above == own.slabs ||
        gm_mean_at(cells, col, row) - ground > (z - ground) / 4)
        return false;
    bool has_wall = false;
    for (int i = 0; i < 9; i++) {
        gm_column other = gm_column_at(cells, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1);
        bool is_wall = other.top > z + 1.5 * GM_NOISE_SPAN;
        if (i != 4 && !is_wall && gm_slabs_between(&other, slab - 1, slab + 1))
            return false;
        has_wall |= is_wall && i % 2 && gm_slabs_between(&other, floor_slab + 1, slab + 2);
    }
    return has_wall;
}

/* Noise carries strays off a hole's wall, to where rays pass under them. */
GM_INLINE bool gm_is_spill_in_a_hole(const gm_cells *cells, uint32_t col, uint32_t row, double z)
{
    gm_sight sight = gm_sight_at(cells, col, row);
    if (!gm_is_undercut(&sight, z, GM_UNDERCUT) ||
        GM_GET(gm_cell_at(cells, col, row), stats)->count > GM_MOST_STRAYS)
        return false;
    for (int i = 1; i < 9; i += 2) {
        gm_column wall = gm_column_at(cells, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1);
        if (wall.bottom < z - GM_UNDERCUT && fabs(wall.top - z) < GM_NOISE_SPAN)
            return true;
    }
    return false;
}

/* Where a low step's face rises from level ground, the fused height is halfway up it. */
GM_INLINE double gm_top_of_face(const gm_read_floor_args *args, uint32_t col, uint32_t row, double z)
{
    const double noise = 0.015;
    gm_sheet highs = {args->highs, args->cells.grid.width, args->cells.grid.height};
    for (int i = 1; i < 9; i += 2) {
        int64_t east = i % 3 - 1, north = i / 3 - 1;
        double foot = gm_sheet_at(highs, col + east, row + north);
        if (!(z - foot > 2 * noise) ||
            fabs(gm_sheet_at(highs, col + 2 * east, row + 2 * north) - foot) > noise)
            continue;
        double top = gm_from_key(gm_details_at(&args->cells, col, row)->top) - noise;
        bool has_tread = gm_sheet_at(highs, col - east, row - north) > z - 2 * noise;
        bool is_worth_it = args->least_face == 0 || (top - foot > args->least_face && !has_tread);
        if (top > z + noise && top - z < gm_lesser(1.5 * GM_NOISE_SPAN, 1.5 * (z - foot)) && is_worth_it &&
            !gm_sight_at(&args->cells, col, row).airborne)
            return top;
    }
    return z;
}

GM_INLINE void gm_read_floor(const gm_read_floor_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->cells.grid.width + col;
    double z = args->highs[cell], ground = args->ground[cell], above = z - ground;
    if (above > args->robot_height)
        z = gm_floor_under_overhang(args, col, row, ground);
    else if (above >= 0 && above <= GM_NOISE_SPAN / 2)
        z = ground;
    else if (above < -GM_FLAT_SPAN && GM_GET(gm_cell_at(&args->cells, col, row), stats)->count <= 2 &&
             !gm_has_company(&args->cells, col, row, z))
        z = gm_null(); /* A ghost; a real hole has more points. */
    if (args->passes && args->passes[cell] < z && fabs(z - ground) <= GM_NOISE_SPAN / 2 &&
        gm_is_spill_in_a_hole(&args->cells, col, row, z))
        z = gm_null();
    if (args->cells.tiles && z - ground > GM_FLAT_SPAN &&
        gm_is_spill_of_a_wall(&args->cells, col, row, z, ground))
        z = ground;
    else if (args->cells.tiles && z - ground < GM_FLAT_SPAN)
        z = gm_top_of_face(args, col, row, z);
    args->floors[cell] = z;
    args->standing[cell] = (float)gm_greater(0, z - ground);
}
