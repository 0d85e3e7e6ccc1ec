#include "proto/coordinates.h"

#include "proto/in/crs.h"

bool gm_crs_asked_for(const gm_output_options *options, gm_crs *asked, gm_warnings *warnings, gm_error *err)
{
    return !options->epsg || gm_crs_of_codes(options->epsg, options->vertical_epsg, asked, warnings, err) ||
           (err->status == GM_BAD_INPUT && gm_fail_at(err, "crs"));
}

/* A pose that shrinks an axis converts it. Less than this is a matrix that was printed with few digits. */
static double shrinkage(const gm_options *options, int axis)
{
    const double *row = options->pose[axis];
    double scale = sqrt(row[0] * row[0] + row[1] * row[1] + row[2] * row[2]);
    return options->has.pose && scale > 0 && scale < 0.95 ? scale : 1;
}

/* Either foot, typed with three digits or more, gives metres. */
static bool gives_metres(double unit, double scale)
{
    return fabs(unit / scale - 1) < 1e-3;
}

static double after_pose(double unit, double scale)
{
    return scale == 1 ? unit : gives_metres(unit, scale) || !gm_is_unit(unit / scale) ? 1 : unit / scale;
}

static bool only_scales(const gm_options *options)
{
    for (int row = 0; row < 2; row++)
        for (int col = 0; col < 4; col++)
            if (options->pose[row][col] != (row == col ? shrinkage(options, 0) : 0))
                return false;
    return true;
}

bool gm_crs_follow_pose(gm_crs *crs, const gm_options *options, gm_warnings *warnings, gm_error *err)
{
    double across = shrinkage(options, 0), up = shrinkage(options, 2);
    if (across == 1 && up == 1)
        return true;
    /* A file that claims metres and is scaled all the same had the wrong label. */
    if (gm_are_metres(crs->units))
        return true;
    if (crs->is_angular) {
        crs->units.up = after_pose(crs->units.up, up);
        return true;
    }
    gm_units before = gm_units_or_metres(crs->units);
    gm_units units = {after_pose(before.across, across), after_pose(before.up, up)};
    if (across != 1 && !only_scales(options))
        *crs = (gm_crs){0};
    if (gm_crs_is_named(crs) && !gm_crs_restate(crs, units, warnings, err))
        return false;
    crs->units = units;
    return true;
}

static void overrule_units(gm_units *units, gm_units asked, const gm_options *options)
{
    if (asked.across != 0)
        units->across = gives_metres(asked.across, shrinkage(options, 0)) ? 1 : asked.across;
    if (asked.up != 0)
        units->up = gives_metres(asked.up, shrinkage(options, 2)) ? 1 : asked.up;
}

void gm_crs_overrule(gm_crs *crs, const gm_crs *asked, const gm_request_options *options)
{
    gm_units units = crs->units, given = gm_options_units(&options->engine);
    /* What is not known to PROJ says nothing of units. */
    bool is_angular = asked->wkt[0] ? asked->is_angular : crs->is_angular;
    if (options->output.has_crs)
        *crs = *asked;
    overrule_units(&units, asked->units, &options->engine);
    overrule_units(&units, given, &options->engine);
    crs->is_angular = is_angular && given.across == 0;
    crs->units = (gm_units){crs->is_angular ? 0 : units.across, units.up};
}

static bool fits_the_globe(gm_box box)
{
    return box.xmin >= -181 && box.xmax <= 361 && box.ymin >= -91 && box.ymax <= 91;
}

/* Cells under a millimetre, of something small that lies far from 0,0 for its size. */
static bool looks_angular(const gm_geometry *grid, gm_box box)
{
    double size = fmax(box.xmax - box.xmin, box.ymax - box.ymin);
    return grid->resolution <= 1e-3 && fmax(fabs(box.xmin), fabs(box.ymin)) > fmax(3, 10 * size);
}

void gm_advise_on_units(const gm_crs *crs, const gm_input_report *input, const gm_geometry *grid,
                        const char *users, gm_warnings *warnings)
{
    if (crs->units.across != 0)
        return;
    gm_box box = gm_geometry_bounds(grid);
    char code[GM_CODE_ROOM];
    if (crs->is_angular)
        gm_warn(warnings,
                "the coordinate system is in degrees, but %s take x and y for metres; reproject the "
                "points first",
                users);
    else if ((input && input->has_longitude) || (fits_the_globe(box) && looks_angular(grid, box)))
        gm_warn(
            warnings,
            "x and y seem to be longitude and latitude in degrees, but %s take them for metres; reproject "
            "the points first, or give unit=m if they are metres",
            users);
    else if (input && input->has_feet && crs->units.up == 0)
        gm_warn(warnings, "a column's name says feet, but %s take it for metres; give unit or z_unit", users);
    else if (!crs->wkt[0] && gm_crs_code(crs, code))
        gm_warn(warnings, "PROJ does not know %s, so %s take it to be in metres; give unit to be sure", code,
                users);
}
