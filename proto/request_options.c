#include "proto/request_options.h"

/* A preset is taken out before options are set; its row is for the lists, and the hint on a mistyped name. */
static bool refuse_preset(GM_UNUSED const gm_option *row, GM_UNUSED const char *text, GM_UNUSED void *value,
                          gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "only a request can name a preset");
}

static const gm_option preset_table[] = {
    {"preset", GM_PRESET_OPTIONS, refuse_preset,
     .meaning = "A named set of options, which the request's own win over."},
    {0}};

const gm_option *const gm_request_option_tables[] = {gm_option_table, gm_input_option_table,
                                                     gm_output_option_table, preset_table, NULL};

static const char *use_of(unsigned kinds)
{
    if (kinds & (GM_GRID_OPTIONS | GM_RASTER_OPTIONS))
        return "a map's grid is set when it is made; to pick a part of it, use window=XMIN,YMIN,XMAX,YMAX";
    if (kinds & (GM_POINT_OPTIONS | GM_INPUT_OPTIONS))
        return "it is for requests that bring points, and for making a map";
    if (kinds & (GM_OUTPUT_OPTIONS | GM_TERRAIN_OPTIONS))
        return "it is for requests that answer with cells, such as GET /v1/maps/NAME/cells";
    return kinds & GM_MAP_OPTIONS       ? "it is for maps, when they are made with PUT /v1/maps/NAME"
           : kinds & GM_FUSION_OPTIONS  ? "it is for maps, when they are made or given points"
           : kinds & GM_BATCH_OPTIONS   ? "it is for maps, when they are given points"
           : kinds & GM_CHANGES_OPTIONS ? "it is for maps, in GET /v1/maps/NAME/cells"
           : kinds & GM_PATH_OPTIONS    ? "it is for maps, in POST /v1/maps/NAME/check"
           : kinds & GM_LOOKUP_OPTIONS  ? "it is for maps, in /v1/maps/NAME/cell and /sample"
                                        : "it is for maps, in /v1/maps/NAME/sample";
}

/* Such a name is no slip of the finger, so the nearest one would mislead. */
static bool refuse_misplaced(const gm_option_sources *sources, gm_error *err)
{
    if (gm_params_get(sources->own, "deskew"))
        return gm_fail(err, GM_BAD_INPUT,
                       "unknown option 'deskew'; the daemon deskews a batch that has pose and end_pose");
    GM_EACH(const gm_param, param, &sources->own->list) {
        const gm_option *row = gm_option_find(sources->groups, UINT32_MAX, param->name);
        if (row && row != preset_table && !(row->kinds & sources->kinds))
            return gm_fail(err, GM_BAD_INPUT, "unknown option '%s' here; %s", param->name,
                           use_of(row->kinds));
    }
    return true;
}

bool gm_request_options_read(gm_request_options *options, gm_option_sources sources, gm_error *err)
{
    *options = (gm_request_options){.output = gm_output_defaults()};
    options->output.engine = &options->engine;
    sources.groups = (gm_option_group[]){{gm_input_option_table, &options->input},
                                         {gm_output_option_table, &options->output},
                                         {preset_table, options},
                                         {0}};
    bool ok = refuse_misplaced(&sources, err) && gm_options_read(&options->engine, &sources, err);
    options->output.engine = NULL; /* They may be moved from here on. */
    return ok;
}

bool gm_check_options_for_map(const gm_request_options *options, gm_error *err)
{
    return !options->input.value ||
           gm_fail(err, GM_BAD_INPUT, "a map keeps heights, so it cannot take value; use /v1/rasterize");
}
