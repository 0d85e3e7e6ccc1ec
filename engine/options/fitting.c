#include "engine/options/fitting.h"

enum { FEWEST_A_SIDE = 16, MOST_A_SIDE = 2000, SMALLEST_ROUND = -27, LARGEST_ROUND = 27 };

/* 1, 2, 5, 10 and so on, each as it would be typed. Number 0 is 1. */
static double round_size(int number)
{
    int decade = (number - SMALLEST_ROUND) / 3 + SMALLEST_ROUND / 3;
    double digit = (const double[]){1, 2, 5}[number - 3 * decade], power = 1;
    for (int i = 0; i < GM_MAX(decade, -decade); i++)
        power *= 10;
    return decade < 0 ? digit / power : digit * power;
}

static double round_up(double size)
{
    int number = SMALLEST_ROUND;
    while (number < LARGEST_ROUND && round_size(number) < size)
        number++;
    return round_size(number);
}

/* About the points' spacing, so that most cells have one, but never so fine that the grid is unwieldy. */
static double suitable_size(gm_box cloud, uint64_t points, gm_box area, uint64_t max_cells)
{
    double width = area.xmax - area.xmin, height = area.ymax - area.ymin, longest = fmax(width, height);
    if (!(longest > 0))
        return 0.1;
    double count = (double)points, across = cloud.xmax - cloud.xmin, along = cloud.ymax - cloud.ymin;
    double spacing = points > 1 ? fmax(sqrt(across * along / count), fmax(across, along) / count) : longest;
    double size = round_up(fmax(0.8 * fmin(spacing, longest / FEWEST_A_SIDE), longest / MOST_A_SIDE));
    while ((width / size + 2) * (height / size + 2) > (double)max_cells && size < fmin(longest, 1e9))
        size = round_up(1.5 * size);
    return size;
}

/* The finest at which a grid of the given size holds the cloud, wherever the lattice's lines fall. */
static double size_to_hold(const gm_options *options, gm_box cloud)
{
    const double *center = options->center;
    double width = 2 * fmax(center[0] - cloud.xmin, cloud.xmax - center[0]);
    double height = 2 * fmax(center[1] - cloud.ymin, cloud.ymax - center[1]);
    double least = fmax(width / fmax(options->size[0] - 2, 0.5), height / fmax(options->size[1] - 2, 0.5));
    return least > 0 ? round_up(least) : 0.1;
}

bool gm_grid_fitting(const gm_options *options, gm_box extent, uint64_t points, uint64_t max_cells,
                     gm_geometry *grid, gm_error *err)
{
    gm_options fitted = *options;
    if (gm_is_automatic(options->resolution) && (options->has.size || options->has.center)) {
        if (!options->has.center) {
            fitted.center[0] = extent.xmin / 2 + extent.xmax / 2;
            fitted.center[1] = extent.ymin / 2 + extent.ymax / 2;
        }
        fitted.resolution = size_to_hold(&fitted, extent);
    } else if (gm_is_automatic(options->resolution)) {
        fitted.bounds.is_automatic |= !options->has.bounds;
        gm_box area = fitted.bounds.is_automatic ? extent : options->bounds.box;
        fitted.resolution = suitable_size(extent, points, area, max_cells);
    }
    if (!fitted.bounds.is_automatic)
        return gm_options_grid(&fitted, max_cells, grid, err);
    return gm_geometry_holding(fitted.resolution, extent, gm_most_before_crop(options, max_cells), grid,
                               err) &&
           gm_crop_grid(options, max_cells, grid, err);
}
