#include "proto/doubts.h"

#include <stdio.h>

/* A quaternion that was typed with two decimals is nearer than this. */
static const double quaternion_slack = 0.05;

static void doubt_quaternion(const gm_options *options, const char *name, gm_warnings *warnings)
{
    const char *text = gm_params_get(&options->params, name);
    double pose[16];
    size_t count;
    if (!text || !gm_parse_list(text, pose, GM_COUNT_OF(pose), &count, &(gm_error){0}) || count != 7)
        return;
    double length = sqrt(pose[3] * pose[3] + pose[4] * pose[4] + pose[5] * pose[5] + pose[6] * pose[6]);
    if (fabs(length - 1) > quaternion_slack)
        gm_warn(warnings,
                "the quaternion of %s has length %.3g, not 1, and was normalised; the order is "
                "X,Y,Z,QX,QY,QZ,QW, and no turn is 0,0,0,1",
                name, length);
}

/* A few no-data heights in a large cloud can escape the sample, but not the lowest cell. */
static double no_data_in_cells(const gm_point_counts *points, const gm_raster *raster)
{
    for (size_t i = 0; raster && i < raster->band_count && !(points->roles & GM_ROLE_BIT(GM_VALUE)); i++)
        if (strcmp(raster->bands[i].choice.name, "min") == 0 &&
            gm_is_no_data(&points->checks, raster->bands[i].summary.min))
            return raster->bands[i].summary.min;
    return 0;
}

static void doubt_no_data(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings)
{
    double height = gm_no_data_met(&points->checks, GM_Z), value = gm_no_data_met(&points->checks, GM_VALUE);
    height = height != 0 ? height : no_data_in_cells(points, purpose->raster);
    if (height != 0)
        gm_warn(
            warnings,
            "some heights are %g, which usually means no data, but they count as measured; %s=%g drops them",
            height, height < 0 ? "zmin" : "zmax", 100 * trunc(height * 0.009));
    if (value != 0 && value != height)
        gm_warn(
            warnings,
            "the field that `value` names holds %g, which usually means no data, but it counts as measured; "
            "write NaN in its place",
            value);
}

static void doubt_precision(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings)
{
    const gm_rules *rules = purpose->rules;
    double spacing = gm_coordinate_spacing(&points->checks), resolution = purpose->grid->resolution;
    if (rules->has_pose)
        spacing *= hypot(hypot(rules->pose[0][0], rules->pose[0][1]), rules->pose[0][2]);
    /* The margin is for a rotation's rounding. */
    if (points->binned && spacing > 0.501 * resolution)
        gm_warn(
            warnings,
            "the coordinates are too coarse for cells of %g: as float32 or float16, this far from 0, they "
            "lie %g apart; write them again as float64 or about a nearer origin, or use a larger resolution",
            resolution, spacing);
}

void gm_doubt_measurements(const gm_point_counts *points, const gm_input_report *input,
                           const gm_purpose *purpose, gm_warnings *warnings)
{
    doubt_quaternion(purpose->options, "pose", warnings);
    doubt_quaternion(purpose->options, "end_pose", warnings);
    if (gm_looks_byte_swapped(&points->checks)) {
        gm_warn(warnings, "most points are invalid or absurd in this byte order, and sound in the other; %s",
                input->layout_given ? "change `endian`"
                                    : "correct the endianness that the header or the message claims");
        return;
    }
    doubt_no_data(points, purpose, warnings);
    doubt_precision(points, purpose, warnings);
}

void gm_blame_filters(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings)
{
    const gm_options *options = purpose->options;
    bool by_ceiling =
        options->has.ceiling && !(options->zmax <= purpose->rules->origin[2] + options->ceiling);
    const char *const names[GM_FILTERS] = {"zmin",      by_ceiling ? "ceiling" : "zmax",
                                           "min_range", "max_range",
                                           "exclude",   "classes",
                                           "returns",   "the withheld flag"};
    unsigned blamed = gm_filters_to_blame(&points->checks);
    char list[sizeof warnings->text[0]] = "";
    size_t used = 0;
    for (gm_point_filter filter = 0; filter < GM_FILTERS && used < sizeof list; filter++) {
        const char *value = gm_params_get(&options->params, names[filter]);
        /* A sample that met no valid point leaves every filter in doubt. */
        if (blamed ? blamed >> filter & 1 : value != NULL)
            used += (size_t)snprintf(list + used, sizeof list - used, "%s%s%s%.40s", used ? " and " : "",
                                     names[filter], value ? "=" : "", value ? value : "");
    }
    gm_warn(warnings, "every valid point was filtered out, by %s", used ? list : names[GM_BY_WITHHELD]);
}
