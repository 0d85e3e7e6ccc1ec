#include "proto/advice.h"

#include <inttypes.h>

#include "proto/doubts.h"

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
        gm_blame_filters(points, purpose, warnings);
}

static void advise_on_validity(const gm_point_counts *points, const gm_input_report *input, bool has_span,
                               gm_warnings *warnings)
{
    gm_box cloud = points->outside_extent;
    bool absurd = fmax(fmax(-cloud.xmin, cloud.xmax), fmax(-cloud.ymin, cloud.ymax)) > 1e15;
    bool all_invalid = points->received && points->invalid == points->received;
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

static bool rescales(const gm_rules *rules)
{
    for (int axis = 0; rules->has_pose && axis < 3; axis++) {
        const double *row = rules->pose[axis];
        if (fabs(row[0] * row[0] + row[1] * row[1] + row[2] * row[2] - 1) > 0.1)
            return true;
    }
    return false;
}

/* A map forgets the unit, so it warns now for the layers that are read later. */
static void advise_on_unit(const char *unit, const gm_purpose *purpose, gm_warnings *warnings)
{
    bool to_map = purpose->destination != GM_TO_RASTER;
    if (unit && (to_map || gm_layers_joined(purpose->layers).options) && !rescales(purpose->rules))
        gm_warn(warnings, "the file's coordinate system is in %s, but %s assume metres; %s", unit,
                to_map ? "a map's elevation and terrain layers" : "terrain layers",
                strcmp(unit, "feet") == 0
                    ? "scale the points, as with pose=0.3048,0,0,0,0,0.3048,0,0,0,0,0.3048,0"
                    : "reproject the file first");
}

void gm_advise(const gm_point_counts *points, const gm_input_report *input, const gm_purpose *purpose,
               gm_warnings *warnings)
{
    const gm_layer_list *layers = purpose->layers;
    gm_doubt_measurements(points, input, purpose, warnings);
    advise_on_validity(points, input, purpose->has_span, warnings);
    advise_on_misses(points, purpose, warnings);
    advise_on_unit(input->crs.odd_unit, purpose, warnings);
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
                    missing & GM_ROLE_BIT(GM_INTENSITY) ? "intensity" : "colour");
    }
}
