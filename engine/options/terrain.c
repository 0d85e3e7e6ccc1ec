#include "engine/options/terrain.h"

#define ROW(name, ...) {#name, __VA_ARGS__},
const gm_terrain_option gm_terrain_option_rows[GM_TERRAIN_OPTION_COUNT] = {GM_EACH_TERRAIN_OPTION(ROW)};

#define STANDARD(name, standard, ...) standard,
gm_terrain_options gm_terrain_defaults(void)
{
    return (gm_terrain_options){GM_EACH_TERRAIN_OPTION(STANDARD)};
}

#define VALUE(name, ...) options->name,
static double value_of(const gm_terrain_options *options, size_t index)
{
    return (double[]){GM_EACH_TERRAIN_OPTION(VALUE)}[index];
}

unsigned gm_terrain_differences(const gm_terrain_options *a, const gm_terrain_options *b)
{
    unsigned set = 0;
    for (size_t i = 0; i < GM_TERRAIN_OPTION_COUNT; i++)
        set |= value_of(a, i) != value_of(b, i) ? 1U << i : 0;
    return set;
}

double gm_whole_cells(double length, double resolution)
{
    return floor(length / resolution + 1e-9);
}

bool gm_terrain_check(const gm_terrain_options *options, unsigned set, double resolution, gm_error *err)
{
    for (size_t i = 0; i < GM_TERRAIN_OPTION_COUNT; i++) {
        const gm_terrain_option *row = &gm_terrain_option_rows[i];
        double value = value_of(options, i), cells = gm_whole_cells(value, resolution);
        if ((set >> i & 1) && row->most_cells && cells > row->most_cells)
            return gm_fail(
                err, GM_BAD_INPUT,
                "%s=%g spans %.10g cells at resolution=%g, and may span %d; give %s=%g or less, or "
                "use larger cells",
                row->name, value, cells, resolution, row->most_cells, row->name,
                row->most_cells * resolution);
    }
    return true;
}
