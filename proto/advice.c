#include "proto/advice.h"

#include <inttypes.h>
#include <stdio.h>

/* A quaternion that was typed with two decimals is nearer than this. */
static const double quaternion_slack = 0.05;

static void doubt_quaternion(const gm_options *options, const char *name, const gm_spot_checks *checks,
                             gm_warnings *warnings)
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
    /* With W first, no turn reads as upside down. A sensor that is mounted so still sees the ground. */
    else if (options->start_radius > 0 && fabs(pose[3]) > 0.7 && hypot(pose[4], pose[5]) < 0.3 &&
             checks->overhead > checks->weight - checks->weight / 5)
        gm_warn(warnings,
                "%s turns the sensor over, and puts most points above it; the order is X,Y,Z,QX,QY,QZ,QW, "
                "with W last",
                name);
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

static void advise_on_measurements(const gm_point_counts *points, const gm_input_report *input,
                                   const gm_purpose *purpose, gm_warnings *warnings)
{
    doubt_quaternion(purpose->options, "pose", &points->checks, warnings);
    doubt_quaternion(purpose->options, "end_pose", &points->checks, warnings);
    if (gm_looks_byte_swapped(&points->checks)) {
        gm_warn(warnings, "most points are invalid or absurd in this byte order, and sound in the other; %s",
                input->layout_given ? "change `endian`"
                                    : "correct the endianness that the header or the message claims");
        return;
    }
    if (points->checks.met_saturated)
        gm_warn(warnings, "some depths are 65535, which often means no reading; they cast no rays, but count "
                          "as measured; max_range drops them");
    doubt_no_data(points, purpose, warnings);
    doubt_precision(points, purpose, warnings);
}

static void blame_filters(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings)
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

static void advise_on_misses(const gm_point_counts *points, const gm_purpose *purpose, gm_warnings *warnings)
{
    static const char *const remedies[] = {
        [GM_TO_RASTER] = "use bounds=auto, or set bounds or center",
        [GM_TO_FIXED_MAP] = "check pose, move the map, or make it with follow=true",
        [GM_TO_FOLLOWING_MAP] = "say where the batch is, with pose, sensor or center"};
    gm_box cloud = points->outside_extent, edges = gm_geometry_bounds(purpose->grid);
    if (points->received == 0)
        gm_warn(warnings, "the body holds no points");
    else if (points->outside && points->binned <= points->outside / 100 + points->at_origin)
        gm_warn(warnings,
                "the cloud misses the grid: %" PRIu64
                " points lie outside it, from %.10g,%.10g to %.10g,%.10g, "
                "and the grid covers %.10g,%.10g to %.10g,%.10g; %s",
                points->outside, cloud.xmin, cloud.ymin, cloud.xmax, cloud.ymax, edges.xmin, edges.ymin,
                edges.xmax, edges.ymax, remedies[purpose->destination]);
    else if (points->binned == 0 && points->filtered)
        blame_filters(points, purpose, warnings);
}

static void advise_on_validity(const gm_point_counts *points, const gm_input_report *input, bool has_span,
                               gm_warnings *warnings)
{
    gm_box cloud = points->outside_extent;
    bool absurd = fmax(fmax(-cloud.xmin, cloud.xmax), fmax(-cloud.ymin, cloud.ymax)) > 1e15;
    bool all_invalid = points->received && points->invalid == points->received;
    if (input->is_image && all_invalid && !has_span) {
        gm_warn(warnings, "no pixel has a reading: a depth must be above 0 and finite");
        return;
    }
    if (input->layout_given && (absurd || all_invalid))
        gm_warn(warnings,
                "fields looks wrong, as it gives impossible coordinates; check the types, the offsets, "
                "stride and endian");
    if (has_span && points->invalid > points->received / 2)
        gm_warn(warnings, "most points are invalid, as are those whose time is far outside span; give it in "
                          "the time field's own unit, counted as that is");
    else if (all_invalid)
        gm_warn(warnings,
                "every point is invalid: coordinates must be finite, heights below 2^20, and a value "
                "field below 2^38");
}

void gm_advise(const gm_point_counts *points, const gm_input_report *input, const gm_purpose *purpose,
               gm_warnings *warnings)
{
    const gm_layer_list *layers = purpose->layers;
    advise_on_measurements(points, input, purpose, warnings);
    advise_on_validity(points, input, purpose->has_span, warnings);
    advise_on_misses(points, purpose, warnings);
    if (points->at_origin >= 10 && points->at_origin >= points->received / 1000)
        gm_warn(warnings,
                "%" PRIu64
                " points are exactly 0,0,0, which many drivers send for \"no return\"; min_range=0.1 "
                "drops them",
                points->at_origin);
    for (size_t i = 0; points->received && i < layers->count; i++) {
        unsigned missing = layers->items[i].layer->roles & ~points->roles;
        if (missing)
            gm_warn(warnings, "layer %s is empty, as the points have no %s field", layers->items[i].name,
                    missing & GM_ROLE_BIT(GM_INTENSITY) ? "intensity"
                    : missing & GM_COLOR_ROLES          ? "colour"
                                                        : "such");
    }
}
