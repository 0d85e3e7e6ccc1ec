#include "engine/options/options.h"

#include "engine/layers/own_layers.h"
#include "grid/sensors/poses.h"
#include "grid/terrain/gaps.h"

#define GM_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ROW(member, type, its_kinds, ...)                                                                    \
    {GM_OPTION_##member == GM_OPTION_layer ? "layer.NAME" : #member,                                         \
     its_kinds,                                                                                              \
     gm_##type##_parser,                                                                                     \
     offsetof(gm_options, member),                                                                           \
     sizeof(gm_##type##_value),                                                                              \
     .meaning = __VA_ARGS__},
const gm_option gm_option_table[GM_OPTION_COUNT + 1] = {GM_OPTIONS(ROW)};

/* The engine's table comes first, as group -1. */
static const gm_option *table_of(const gm_option_group *groups, int group)
{
    return group < 0 ? gm_option_table : groups ? groups[group].table : NULL;
}

static bool is_named(const gm_option *row, const char *name)
{
    return row == &gm_option_table[GM_OPTION_layer] ? gm_formula_name_in(name) != NULL
                                                    : strcmp(row->name, name) == 0;
}

static const gm_option *find(const gm_option_group *groups, unsigned kinds, const char *name, int *group)
{
    for (*group = -1; table_of(groups, *group); ++*group)
        for (const gm_option *row = table_of(groups, *group); row->name; row++)
            if ((row->kinds & kinds) && is_named(row, name))
                return row;
    return NULL;
}

const gm_option *gm_option_find(const gm_option_group *groups, unsigned kinds, const char *name)
{
    return find(groups, kinds, name, &(int){0});
}

static bool refuse_unknown(const gm_option_sources *sources, const char *name, gm_error *err)
{
    gm_nearest nearest = {.typed = name};
    for (int group = -1; table_of(sources->groups, group); group++)
        for (const gm_option *row = table_of(sources->groups, group); row->name; row++)
            if ((row->kinds & sources->kinds) && row != &gm_option_table[GM_OPTION_layer])
                gm_nearest_offer(&nearest, row->name);
    if (!nearest.best)
        return gm_fail(err, GM_BAD_INPUT, "unknown option '%.64s'; none is taken here", name);
    return gm_fail(err, GM_BAD_INPUT, "unknown option '%.64s'; did you mean '%s'?", name, nearest.best);
}

static bool set(gm_options *options, const gm_option_sources *sources, const gm_param *param, gm_error *err)
{
    int group;
    const gm_option *row = find(sources->groups, sources->kinds, param->name, &group);
    if (!row)
        return refuse_unknown(sources, param->name, err);
    if (group < 0)
        options->given[row - gm_option_table] = true;
    char *values = group < 0 ? (void *)options : sources->groups[group].values;
    return row->parse(row, param->value, values + row->offset, err) ||
           gm_fail_at(err, "%s=%.120s", param->name, param->value);
}

static bool inherit(gm_params *params, const gm_params *lower, const gm_option_group *groups, unsigned kinds,
                    gm_error *err)
{
    size_t own = params->list.size / sizeof(gm_param);
    if (lower && !gm_params_inherit(params, lower, err))
        return false;
    const gm_param *items = (const gm_param *)params->list.bytes;
    for (size_t i = params->list.size / sizeof *items; i-- > own;)
        if (!gm_option_find(groups, kinds & GM_PRESET_OPTIONS, items[i].name))
            gm_params_remove(params, items[i].name);
    return true;
}

/* The engine's come first, as the others may name the layers that those make. */
static bool set_all(gm_options *options, const gm_option_sources *sources, bool of_engine, gm_error *err)
{
    GM_EACH(const gm_param, param, &options->params.list)
        if ((gm_option_find(NULL, sources->kinds, param->name) != NULL) == of_engine &&
            !set(options, sources, param, err))
            return false;
    return true;
}

/* A preset's give way, as it may have been written for /v1/rasterize too. */
static bool keep_maps_channels(gm_params *params, const gm_option_sources *sources, gm_error *err)
{
    const char *fixed = sources->map ? gm_params_get(sources->map, "channels") : NULL;
    const char *asked = gm_params_get(sources->own, "channels");
    if (!sources->map || !gm_params_get(params, "channels"))
        return true;
    if (asked && (!fixed || strcmp(asked, fixed) != 0))
        return gm_fail(err, GM_BAD_INPUT,
                       "a map's channels are fixed when it is made, and this one's are: %.200s",
                       fixed ? fixed : "none");
    gm_params_remove(params, "channels");
    return !fixed || gm_params_add(params, "channels", fixed, err);
}

static bool refuse_contradictions(const gm_options *options, gm_error *err)
{
    if (options->zmin > options->zmax)
        return gm_fail(err, GM_BAD_INPUT, "zmin=%g is above zmax=%g, so no point could pass", options->zmin,
                       options->zmax);
    if (options->min_range > options->max_range)
        return gm_fail(err, GM_BAD_INPUT, "min_range=%g is above max_range=%g, so no point could pass",
                       options->min_range, options->max_range);
    if (options->has.end_pose && !options->has.pose)
        return gm_fail(err, GM_BAD_INPUT, "end_pose needs pose, which holds at the sweep's start");
    if (options->has.end_pose && !gm_motion_between(options->pose, options->end_pose, &(gm_motion){0}))
        return gm_fail(
            err, GM_BAD_INPUT,
            "no steady motion leads from pose to end_pose; they must have one scale, and differ by less "
            "than half a turn");
    return !(options->has.bounds && (options->has.size || options->has.center)) ||
           gm_fail(err, GM_BAD_INPUT, "give the grid by bounds, or by size and center, but not both");
}

static gm_options defaults;

__attribute__((constructor)) static void parse_defaults(void)
{
    for (const gm_option *row = gm_option_table; row->name; row++) {
        void *value = (char *)&defaults + row->offset;
        if (row->standard)
            row->parse(row, row->standard, value, &(gm_error){0});
        else if (row->parse == gm_number_parser || row->parse == gm_positive_parser)
            *(double *)value = gm_null();
    }
}

void gm_options_reset(gm_options *options)
{
    *options = defaults;
}

bool gm_options_read(gm_options *options, const gm_option_sources *sources, gm_error *err)
{
    gm_options_reset(options);
    gm_params *params = &options->params;
    /* A map took the defaults when it was made, so later ones cannot change what it does. */
    unsigned kinds = sources->kinds, by_default = sources->map ? kinds & ~GM_STORED_OPTIONS : kinds;
    if (!gm_params_inherit(params, sources->own, err))
        return false;
    if (sources->preset)
        gm_params_remove(params, "preset");
    if (!inherit(params, sources->preset, sources->groups, kinds, err) ||
        !inherit(params, sources->map, sources->groups, kinds, err) ||
        !inherit(params, sources->defaults, sources->groups, by_default, err))
        return false;
    return keep_maps_channels(params, sources, err) && set_all(options, sources, true, err) &&
           gm_own_layers_make(options, sources->is_partial, err) && set_all(options, sources, false, err) &&
           refuse_contradictions(options, err);
}

void gm_options_free(gm_options *options)
{
    gm_own_layers_free(options->own_layers);
    options->own_layers = NULL;
    gm_params_free(&options->params);
}

double gm_whole_cells(double length, double resolution)
{
    return floor(length / resolution + 1e-9);
}

static const void *value_of(const gm_options *options, const gm_option *row)
{
    return (const char *)options + row->offset;
}

bool gm_options_check_spans(const gm_options *options, uint64_t set, double resolution, gm_error *err)
{
    for (const gm_option *row = gm_option_table; row->name && set; row++, set >>= 1) {
        double length = (set & 1) && row->most_cells ? *(const double *)value_of(options, row) : 0;
        if (gm_whole_cells(length, resolution) > row->most_cells)
            return gm_fail(
                err, GM_BAD_INPUT,
                "%s=%g spans %.10g cells at resolution=%g, and may span %d; give %s=%g or less, or "
                "use larger cells",
                row->name, length, gm_whole_cells(length, resolution), resolution, row->most_cells, row->name,
                row->most_cells * resolution);
    }
    return true;
}

static bool differs(const gm_options *a, const gm_options *b, const gm_option *row)
{
    return memcmp(value_of(a, row), value_of(b, row), row->size) != 0;
}

uint64_t gm_options_differing(const gm_options *a, const gm_options *b, uint64_t among)
{
    uint64_t set = 0;
    for (int i = 0; i < GM_MIN(GM_OPTION_COUNT, 64); i++)
        set |= (among >> i & 1) && differs(a, b, &gm_option_table[i]) ? 1ULL << i : 0;
    return set;
}

uint64_t gm_options_named(const gm_params *params)
{
    uint64_t set = 0;
    GM_EACH(const gm_param, param, &params->list) {
        const gm_option *row = gm_option_find(NULL, UINT32_MAX, param->name);
        set |= row && row - gm_option_table < 64 ? 1ULL << (row - gm_option_table) : 0;
    }
    return set;
}

uint64_t gm_options_changed(const gm_options *options)
{
    return gm_options_differing(options, &defaults, UINT64_MAX);
}

const char *gm_options_difference(const gm_options *a, const gm_options *b, const char *ignored)
{
    const gm_options *sides[2] = {a, b};
    for (int side = 0; side < 2; side++) {
        GM_EACH(const gm_param, param, &sides[side]->params.list) {
            const gm_option *row = gm_option_find(NULL, GM_STORED_OPTIONS, param->name);
            const char *other = gm_params_get(&sides[!side]->params, param->name);
            if ((row && (row->kinds & GM_GRID_OPTIONS)) || (ignored && strcmp(param->name, ignored) == 0))
                continue;
            bool by_value = row && row->parse != gm_text_parser;
            if (by_value ? differs(a, b, row) : !other || strcmp(other, param->value) != 0)
                return param->name;
        }
    }
    return NULL;
}

uint64_t gm_most_before_crop(const gm_options *options, uint64_t max_cells)
{
    return options->has.crop ? UINT64_MAX : max_cells;
}

bool gm_crop_grid(const gm_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err)
{
    const gm_geometry whole = *grid;
    if (options->has.crop && !gm_geometry_window(&whole, options->crop, grid, err))
        return gm_fail_at(err, "crop");
    return gm_cell_count(grid) <= max_cells ||
           gm_fail(err, GM_TOO_LARGE, "crop leaves %ux%u cells, past the limit of %ju; crop to less",
                   grid->width, grid->height, (uintmax_t)max_cells);
}

bool gm_options_grid(const gm_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err)
{
    *grid = (gm_geometry){.resolution = options->resolution};
    if (options->bounds.is_automatic || gm_is_automatic(options->resolution))
        return true;
    uint64_t most = gm_most_before_crop(options, max_cells);
    return (options->has.bounds
                ? gm_geometry_from_bounds(options->resolution, options->bounds.box, most, grid, err)
                : gm_geometry_from_size(options->resolution, options->size, options->center, most, grid,
                                        err)) &&
           gm_crop_grid(options, max_cells, grid, err);
}

gm_units gm_options_units(const gm_options *options)
{
    const double lengths[] = {1, GM_FOOT, GM_US_FOOT};
    return (gm_units){options->has.unit ? lengths[options->unit] : 0,
                      options->has.z_unit ? lengths[options->z_unit] : 0};
}

/* fmin and fmax pass over the null of a limit that was not given. */
gm_rules gm_options_rules(const gm_options *options)
{
    gm_rules rules = {.noise = gm_noise_model(options->noise),
                      .zmin = fmax(options->zmin, -HUGE_VAL),
                      .min_range = options->min_range,
                      .max_range = fmin(options->max_range, HUGE_VAL),
                      .returns = options->returns,
                      .has_pose = options->has.pose,
                      .moves = options->has.end_pose,
                      .has_range = options->has.min_range || options->has.max_range,
                      .has_exclude = options->has.exclude,
                      .has_classes = options->has.classes};
    memcpy(rules.pose, options->pose, sizeof rules.pose);
    memcpy(rules.sensor, options->sensor, sizeof rules.sensor);
    memcpy(rules.exclude_min, options->exclude[0], sizeof rules.exclude_min);
    memcpy(rules.exclude_max, options->exclude[1], sizeof rules.exclude_max);
    memcpy(rules.classes, options->classes, sizeof rules.classes);
    if (rules.moves)
        gm_motion_between(options->pose, options->end_pose, &rules.motion);
    gm_place_sensor(&rules);
    rules.zmax = fmin(fmin(options->zmax, HUGE_VAL), rules.origin[2] + options->ceiling);
    return rules;
}
