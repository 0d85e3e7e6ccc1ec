#include "proto/grid_options.h"

#include <stdio.h>
#include <strings.h>

gm_grid_options gm_grid_defaults(void)
{
    return (gm_grid_options){.resolution = 0.1, .size = {600, 600}};
}

bool gm_parse_box(const char *text, gm_box *box, gm_error *err)
{
    double edges[4];
    if (!gm_parse_numbers(text, "XMIN,YMIN,XMAX,YMAX", edges, 4, err))
        return false;
    *box = (gm_box){edges[0], edges[1], edges[2], edges[3]};
    return (box->xmin <= box->xmax && box->ymin <= box->ymax) ||
           gm_fail(err, GM_BAD_INPUT, "a maximum is below its minimum; the order is XMIN,YMIN,XMAX,YMAX");
}

static bool parse_resolution(const char *text, void *settings, gm_error *err)
{
    gm_grid_options *options = settings;
    return gm_parse_number(text, &options->resolution, err) &&
           ((options->resolution >= 1e-9 && options->resolution <= 1e9) ||
            gm_fail(err, GM_BAD_INPUT, "a cell's side must be above zero, from 1e-9 to 1e9; try 0.1"));
}

static bool parse_bounds(const char *text, void *settings, gm_error *err)
{
    gm_grid_options *options = settings;
    options->by_bounds = true;
    options->automatic = strcasecmp(text, "auto") == 0;
    if (options->automatic)
        return true;
    if (!strchr(text, ','))
        return gm_fail(err, GM_BAD_INPUT, "the form is XMIN,YMIN,XMAX,YMAX, or auto");
    gm_box *box = &options->bounds;
    return gm_parse_box(text, box, err) &&
           ((box->xmin < box->xmax && box->ymin < box->ymax) ||
            gm_fail(err, GM_BAD_INPUT, "the box has no area; the order is XMIN,YMIN,XMAX,YMAX"));
}

static bool parse_size(const char *text, void *settings, gm_error *err)
{
    gm_grid_options *options = settings;
    options->by_size = true;
    char list[64];
    bool fits = (size_t)snprintf(list, sizeof list, "%s", text) < sizeof list;
    char *cross = strpbrk(list, "xX");
    if (cross)
        *cross = ',';
    double *size = options->size;
    if (!fits || !gm_parse_numbers(list, "", size, 2, err) || size[0] < 1 || size[1] < 1 ||
        size[0] != floor(size[0]) || size[1] != floor(size[1]))
        return gm_fail(err, GM_BAD_INPUT,
                       "the form is WIDTHxHEIGHT in whole cells above zero, such as 600x600");
    return true;
}

static bool parse_center(const char *text, void *settings, gm_error *err)
{
    gm_grid_options *options = settings;
    options->by_size = true;
    return gm_parse_numbers(text, "X,Y", options->center, 2, err);
}

const gm_option gm_grid_option_table[] = {
    {"resolution", parse_resolution},
    {"bounds", parse_bounds},
    {"size", parse_size},
    {"center", parse_center},
    {0},
};

bool gm_grid_check(const gm_grid_options *options, gm_error *err)
{
    return !(options->by_bounds && options->by_size) ||
           gm_fail(err, GM_BAD_INPUT, "give the grid by bounds, or by size and center, but not both");
}

bool gm_grid_settle(const gm_grid_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err)
{
    if (!gm_grid_check(options, err))
        return false;
    if (options->automatic) {
        *grid = (gm_geometry){.resolution = options->resolution};
        return true;
    }
    if (options->by_bounds)
        return gm_geometry_from_bounds(options->resolution, options->bounds, max_cells, grid, err);
    return gm_geometry_from_size(options->resolution, options->size, options->center, max_cells, grid, err);
}
