#include <stdio.h>
#include <stdlib.h>

#include "grid/geometry/geometry.h"
#include "tests/unit/suite.h"

static gm_error err;

static gm_geometry from_bounds(double resolution, gm_box bounds)
{
    gm_geometry grid;
    ck_assert_msg(gm_geometry_from_bounds(resolution, bounds, 1 << 30, &grid, &err), "%s", err.detail);
    return grid;
}

static double typed(long long hundredths)
{
    char text[32];
    snprintf(text, sizeof text, "%llde-2", hundredths);
    return strtod(text, NULL);
}

START_TEST(a_typed_edge_starts_its_cell)
{
    const long long sides[] = {1, 5, 10, 30, 70}, starts[] = {-2000, 58123456};
    for (size_t i = 0; i < GM_COUNT_OF(sides) * GM_COUNT_OF(starts); i++) {
        long long side = sides[i / 2], start = starts[i % 2];
        for (long long cell = start; cell < start + 4000; cell++) {
            double edge = typed(cell * side), inverse = 1 / typed(side);
            if (gm_lattice(edge, 0, inverse) != (double)cell ||
                gm_lattice(edge - 1e-6, 0, inverse) != (double)cell - 1)
                ck_abort_msg("%.17g is not the edge of cell %lld", edge, cell);
        }
    }
}
END_TEST

START_TEST(bounds_grow_to_whole_cells_only_when_they_must)
{
    gm_geometry grid = from_bounds(0.3, (gm_box){0, 0, 2.1, 0.61});
    ck_assert_uint_eq(grid.width, 7);
    ck_assert_uint_eq(grid.height, 3);
    ck_assert_uint_eq(from_bounds(0.01, (gm_box){0, 0, 0.07, 1}).width, 7);
}
END_TEST

START_TEST(an_origin_off_the_multiples_is_the_anchor)
{
    gm_geometry grid = from_bounds(0.1, (gm_box){0.35, -0.7, 1.05, 0});
    ck_assert(grid.anchor_x == 0.35 && grid.col == 0 && grid.width == 7);
    ck_assert(grid.anchor_y == 0 && grid.row == -7 && grid.height == 7);
    gm_box edges = gm_geometry_bounds(&grid);
    ck_assert(edges.xmin == 0.35 && edges.ymin == -0.7 && edges.xmax == 1.05 && edges.ymax == 0);
}
END_TEST

START_TEST(a_size_lies_as_near_as_can_be_around_its_center)
{
    for (int i = -500; i < 500; i++) {
        gm_geometry grid;
        double center[2] = {i * 0.0137, i * -0.0071};
        ck_assert(gm_geometry_from_size(0.25, (double[]){4, 7}, center, 28, &grid, &err));
        gm_box edges = gm_geometry_bounds(&grid);
        ck_assert_double_le(fabs((edges.xmin + edges.xmax) / 2 - center[0]), 0.125);
        ck_assert_double_le(fabs((edges.ymin + edges.ymax) / 2 - center[1]), 0.125);
    }
}
END_TEST

START_TEST(a_window_is_cut_to_the_grid)
{
    gm_geometry grid = from_bounds(1, (gm_box){0, 0, 10, 10}), window;
    ck_assert(gm_geometry_window(&grid, (gm_box){2.5, -1e300, 4, 1e300}, &window, &err));
    ck_assert(window.col == 2 && window.width == 2 && window.row == 0 && window.height == 10);
    ck_assert(gm_geometry_window(&grid, (gm_box){3, 3, 3, 3}, &window, &err));
    ck_assert(window.col == 3 && window.width == 1);
    ck_assert(!gm_geometry_window(&grid, (gm_box){10, 0, 12, 5}, &window, &err));
    ck_assert(!gm_geometry_window(&grid, (gm_box){-9, 0, -8, 5}, &window, &err));
}
END_TEST

START_TEST(grids_past_the_limits_are_refused)
{
    gm_geometry grid;
    ck_assert(!gm_geometry_from_bounds(1, (gm_box){0, 0, 10, 10.5}, 100, &grid, &err));
    ck_assert_int_eq(err.status, GM_TOO_LARGE);
    ck_assert(!gm_geometry_holding(1e-9, (gm_box){-1e308, 0, 1e308, 0}, 100, &grid, &err));
    ck_assert(!gm_geometry_holding(1e-9, (gm_box){1e308, 0, 1e308, 0}, 100, &grid, &err));
    ck_assert(!gm_geometry_from_size(0.1, (double[]){2, 2}, (double[]){1e15, 0}, 100, &grid, &err));
    ck_assert_int_eq(err.status, GM_BAD_INPUT);
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("geometry", a_typed_edge_starts_its_cell, bounds_grow_to_whole_cells_only_when_they_must,
                    an_origin_off_the_multiples_is_the_anchor,
                    a_size_lies_as_near_as_can_be_around_its_center, a_window_is_cut_to_the_grid,
                    grids_past_the_limits_are_refused);
}
