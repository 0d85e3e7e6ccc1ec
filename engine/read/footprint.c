#include "engine/read/footprint.h"

static gm_xy corner_of(const gm_footprint *footprint, size_t index)
{
    return footprint->corners[index % footprint->count];
}

static double distance_between(gm_xy a, gm_xy b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

double gm_footprint_radius(const gm_footprint *footprint)
{
    double radius = 0;
    for (size_t i = 0; i < footprint->count; i++)
        radius = fmax(radius, distance_between(footprint->corners[i], (gm_xy){0, 0}));
    return radius;
}

double gm_footprint_perimeter(const gm_footprint *footprint)
{
    double perimeter = 0;
    for (size_t i = 0; i < footprint->count; i++)
        perimeter += distance_between(footprint->corners[i], corner_of(footprint, i + 1));
    return perimeter;
}

/* Positive if the point lies to the left of the line from a to b. */
static double side_of(gm_xy a, gm_xy b, gm_xy point)
{
    return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
}

static bool edges_meet(gm_xy a, gm_xy b, gm_xy c, gm_xy d)
{
    return gm_boxes_meet(gm_box_of_pair(a, b, 0), gm_box_of_pair(c, d, 0)) &&
           side_of(a, b, c) * side_of(a, b, d) <= 0 && side_of(c, d, a) * side_of(c, d, b) <= 0;
}

/* Corners in the wrong order would leave a part of the robot unchecked. */
static bool check_simple(const gm_footprint *footprint, gm_error *err)
{
    const gm_xy *corners = footprint->corners;
    size_t count = footprint->count;
    if (count < 3 || (count == 3 && side_of(corners[0], corners[1], corners[2]) == 0))
        return gm_fail(err, GM_BAD_INPUT, "the footprint needs at least 3 corners that are not in a line");
    for (size_t i = 0; i < count; i++)
        for (size_t k = i + 2; k < count - (i == 0); k++)
            if (edges_meet(corners[i], corners[i + 1], corners[k], corner_of(footprint, k + 1)))
                return gm_fail(
                    err, GM_BAD_INPUT,
                    "the footprint's edges from %g,%g and from %g,%g meet; list its corners in order "
                    "around it, each once",
                    corners[i].x, corners[i].y, corners[k].x, corners[k].y);
    return true;
}

bool gm_footprint_in_cells(const gm_footprint *given, const gm_geometry *grid, gm_footprint *cells,
                           gm_error *err)
{
    cells->count = 0;
    for (size_t i = 0; i < given->count; i++) {
        gm_xy corner = given->corners[i];
        double reach = distance_between(corner, (gm_xy){0, 0}) * grid->inverse;
        if (!(reach <= GM_LONGEST_WALK))
            return gm_fail(
                err, GM_BAD_INPUT,
                "the footprint's corner %zu must be finite, and within %d cells (%g) of the robot's "
                "origin; give it in the robot's frame",
                i, GM_LONGEST_WALK, GM_LONGEST_WALK * grid->resolution);
        /* A ring that was computed ends only nearly where it began. */
        if (distance_between(corner, corner_of(given, i + 1)) * grid->inverse > 1e-9)
            cells->corners[cells->count++] = corner;
    }
    if (cells->count > GM_MOST_CORNERS)
        return gm_fail(err, GM_BAD_INPUT, "a footprint has at most %d corners", GM_MOST_CORNERS);
    if (!check_simple(cells, err))
        return false;
    for (size_t i = 0; i < cells->count; i++)
        cells->corners[i] = (gm_xy){cells->corners[i].x * grid->inverse, cells->corners[i].y * grid->inverse};
    return true;
}
