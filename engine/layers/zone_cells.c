#include "engine/layers/zone_cells.h"

/* As in gm_lattice, a number that was typed on a line between cells lies on it. */
static double in_cells(double coordinate, double anchor, double inverse)
{
    double cells = (coordinate - anchor) * inverse, line = rint(cells);
    return fabs(cells - line) <= (fabs(coordinate) + fabs(anchor)) * 0x1p-49 * inverse ? line : cells;
}

static gm_box box_in_cells(const gm_zone *zone, const gm_geometry *grid)
{
    gm_box box = gm_zone_box(zone);
    return (gm_box){
        in_cells(box.xmin, grid->anchor_x, grid->inverse), in_cells(box.ymin, grid->anchor_y, grid->inverse),
        in_cells(box.xmax, grid->anchor_x, grid->inverse), in_cells(box.ymax, grid->anchor_y, grid->inverse)};
}

static gm_box box_around(const gm_geometry *grid, double margin)
{
    return (gm_box){(double)grid->col - margin, (double)grid->row - margin,
                    (double)(grid->col + grid->width) + margin, (double)(grid->row + grid->height) + margin};
}

static bool is_clockwise(const double *points, size_t count)
{
    double area = 0;
    for (const double *at = points; at < points + 2 * (count - 1); at += 2)
        area += (at[0] - points[0]) * (at[3] - points[1]) - (at[2] - points[0]) * (at[1] - points[1]);
    return area < 0;
}

/* Lists the edges that reach the grid's rows, and returns their end. */
static gm_zone_edge *list_edges(const gm_zone *zone, gm_box box, const gm_geometry *grid, gm_zone_edge *edges)
{
    const double *points = gm_zone_points(zone);
    gm_box reach = box_around(grid, 0);
    bool is_a_point = box.xmin == box.xmax && box.ymin == box.ymax;
    for (uint32_t ring = 0; ring < zone->ring_count; ring++) {
        size_t count = gm_zone_rings(zone)[ring];
        bool is_reversed = is_clockwise(points, count) == (ring == 0);
        for (size_t i = 0; i + 1 < count; i++) {
            const double *from = &points[2 * (i + is_reversed)], *to = &points[2 * (i + !is_reversed)];
            gm_zone_edge edge = {in_cells(from[0], grid->anchor_x, grid->inverse),
                                 in_cells(from[1], grid->anchor_y, grid->inverse),
                                 in_cells(to[0], grid->anchor_x, grid->inverse),
                                 in_cells(to[1], grid->anchor_y, grid->inverse)};
            if ((edge.x0 != edge.x1 || edge.y0 != edge.y1 || is_a_point) &&
                fmax(edge.y0, edge.y1) >= reach.ymin && fmin(edge.y0, edge.y1) <= reach.ymax)
                *edges++ = edge;
        }
        points += 2 * count;
    }
    return edges;
}

uint8_t *gm_zone_flags(gm_queue *queue, const gm_zones *zones, const gm_geometry *grid)
{
    if (!zones || !zones->count)
        return NULL;
    size_t head = zones->count * sizeof(gm_zone_outline);
    gm_zone_outline *outlines = gm_alloc_host(queue, head + zones->points * sizeof(gm_zone_edge));
    if (!outlines)
        return NULL;
    gm_zone_edge *edges = (gm_zone_edge *)(outlines + zones->count);
    uint32_t count = 0, edge_count = 0;
    memset(outlines, 0, head);
    GM_EACH_ZONE(zone, zones) {
        gm_box box = box_in_cells(zone, grid);
        if (!gm_boxes_meet(box, box_around(grid, 0)))
            continue;
        uint32_t end = (uint32_t)(list_edges(zone, box, grid, edges + edge_count) - edges);
        outlines[count++] = (gm_zone_outline){box, edge_count, end};
        edge_count = end;
    }
    if (!count)
        return NULL;
    size_t size = head + edge_count * sizeof *edges;
    gm_zone_outline *uploaded = gm_alloc(queue, size);
    uint8_t *flags = gm_alloc_zeroed(queue, gm_cell_count(grid));
    if (!flags)
        return NULL;
    gm_copy(queue, uploaded, outlines, size);
    GM_RUN(queue, draw_zones, (uint32_t)gm_divide_up(grid->width, GM_ZONE_STRIP), grid->height,
           .zones = uploaded, .edges = (const gm_zone_edge *)(uploaded + zones->count), .count = count,
           .grid = *grid, .flags = flags);
    gm_free(queue, uploaded);
    return flags;
}

gm_geometry gm_grid_with_zones(const gm_zones *zones, const gm_geometry *grid, double margin)
{
    gm_box all = box_around(grid, 0), reach = box_around(grid, margin);
    GM_EACH_ZONE(zone, zones) {
        gm_box box = box_in_cells(zone, grid);
        if (gm_boxes_meet(box, reach))
            all = (gm_box){fmin(all.xmin, ceil(box.xmin) - 1), fmin(all.ymin, ceil(box.ymin) - 1),
                           fmax(all.xmax, floor(box.xmax) + 1), fmax(all.ymax, floor(box.ymax) + 1)};
    }
    gm_geometry wider = *grid;
    wider.col = (int64_t)fmax(all.xmin, reach.xmin);
    wider.row = (int64_t)fmax(all.ymin, reach.ymin);
    wider.width = (uint32_t)((int64_t)fmin(all.xmax, reach.xmax) - wider.col);
    wider.height = (uint32_t)((int64_t)fmin(all.ymax, reach.ymax) - wider.row);
    /* Operations count their places in 32 bits, which the margin of a very thin grid could pass. */
    return gm_cell_count(&wider) > INT32_MAX && margin >= 1
               ? gm_grid_with_zones(zones, grid, floor(margin / 2))
               : wider;
}
