#include "proto/in/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "proto/in/axes.h"

enum { TRIAL_RECORDS = 1024, USUAL_HEADER_LINES = 64 };

unsigned gm_source_roles(const gm_source *source)
{
    unsigned roles = source->input.roles | GM_ROLE_BIT(GM_X) | GM_ROLE_BIT(GM_Y) | GM_ROLE_BIT(GM_Z) |
                     GM_ROLE_BIT(GM_WITHHELD);
    return roles & GM_COLOR_ROLES ? roles | GM_COLOR_ROLES : roles;
}

static bool says_feet(const char *name)
{
    const char *unit = strcasestr(name, "ft");
    return strcasestr(name, "feet") || strcasestr(name, "foot)") ||
           (unit && unit > name && (!isalpha((unsigned char)unit[-1]) || strchr("sSxyzXYZ", unit[-1])));
}

bool gm_source_lay_out(gm_source *source, const gm_columns *columns, gm_layout *layout, gm_error *err)
{
    const gm_column *x = gm_columns_find(columns, GM_X);
    source->report.has_longitude |=
        x && (strncasecmp(x->name, "lon", 3) == 0 || strncasecmp(x->name, "lng", 3) == 0);
    gm_columns_list(columns, source->names, sizeof source->names);
    const gm_column *depth = gm_find_depth(columns), *axes[3] = {depth, depth, depth};
    layout->camera = source->input.options.camera;
    layout->camera.width = source->image_width;
    if (!source->image_width && gm_expects_image(source))
        return gm_fail(err, GM_BAD_INPUT,
                       "with intrinsics the body must be a depth image: a 16-bit PNG, a 2D NPY, a "
                       "sensor_msgs/Image or raw pixels; send points without intrinsics");
    if (!source->image_width && !gm_find_axes(columns, axes) && depth && !axes[GM_X])
        return gm_fail(err, GM_BAD_INPUT,
                       "a point needs the fields x, y and z, and these have: %s; if they are the pixels of a "
                       "depth image, give intrinsics=FX,FY,CX,CY",
                       source->names);
    for (int axis = GM_X; axis <= GM_Z; axis++)
        source->report.has_feet |= axes[axis] && says_feet(axes[axis]->name);
    return gm_columns_lay_out(columns, axes, gm_source_roles(source), &source->input.options, layout, err);
}

bool gm_source_name_columns(const gm_source *source, gm_columns *columns, gm_error *err)
{
    const gm_columns *given = &source->given;
    /* Types show that `fields` was meant for binary, as in a preset, and not counted for this body. */
    if (given->count > columns->count && !source->given_stride)
        return gm_fail(err, GM_BAD_INPUT, "`fields` names %zu columns, but there are only %zu; name fewer",
                       given->count, columns->count);
    if (given->count == 0)
        gm_columns_name_by_custom(columns);
    else
        for (size_t i = 0; i < columns->count; i++)
            gm_column_rename(&columns->items[i], gm_span_of(i < given->count ? given->items[i].name : "_"));
    return true;
}

/* No format says whether colours in floating point run to 1 or to 255, and unnamed columns that are taken
 * for colours may be normals. The values tell. */
static gm_levels judge_colors(const gm_layout *layout, const gm_buffer *records)
{
    bool lit = false, fraction = false, large = false, negative = false;
    for (size_t at = 0; at + layout->stride <= records->size; at += layout->stride) {
        for (int i = 0; i < 3; i++) {
            double level = gm_field_read(&layout->fields[GM_RED + i], records->bytes + at);
            lit |= level > 0;
            fraction |= level > 0.001 && level < 0.999;
            large |= level > 1.001;
            negative |= level < -0.001;
        }
    }
    if (negative || large)
        return negative ? GM_NEGATIVE_LEVELS : GM_LARGE_LEVELS;
    return fraction ? GM_FRACTION_LEVELS : lit ? GM_WHOLE_LEVELS : GM_BLACK_LEVELS;
}

/* Records that leave the range open are not held for longer, as a whole cloud may be black. */
static bool send_trial(gm_source *source, gm_error *err)
{
    gm_sink *sink = source->input.sink;
    gm_layout layout = source->layout;
    gm_levels seen = judge_colors(&layout, &source->trial);
    if (source->levels == GM_WHOLE_LEVELS && seen >= GM_LARGE_LEVELS)
        gm_warn(source->input.warnings,
                "the first colours have only the levels 0 and 1, and were taken to run to 1, but later ones "
                "do not; the first are wrong, so put other points before them");
    source->levels = seen >= GM_FRACTION_LEVELS ? seen : GM_MAX(seen, source->levels);
    for (gm_role role = GM_RED; role <= GM_BLUE; role++) {
        if (source->levels == GM_NEGATIVE_LEVELS)
            layout.fields[role] = (gm_field){0};
        else if (source->levels != GM_LARGE_LEVELS)
            layout.fields[role].scale = 255;
    }
    bool is_news = !source->provisional || source->levels >= GM_LARGE_LEVELS;
    source->provisional = true;
    source->described = source->levels >= GM_FRACTION_LEVELS;
    bool sent = (!is_news || sink->describe(sink, &layout, err)) &&
                sink->write(sink, source->trial.bytes, source->trial.size, err);
    source->layout.camera.first += (uint32_t)(source->trial.size / layout.stride);
    gm_buffer_free(&source->trial);
    return sent;
}

bool gm_source_flush(gm_source *source, gm_error *err)
{
    gm_sink *sink = source->input.sink;
    if (source->described || source->layout.stride == 0)
        return true;
    bool sent = source->trial.size ? send_trial(source, err)
                                   : source->provisional || sink->describe(sink, &source->layout, err);
    source->described = true;
    return sent;
}

bool gm_source_describe(gm_source *source, const gm_layout *layout, gm_error *err)
{
    if (!gm_source_flush(source, err))
        return false;
    source->layout = *layout;
    source->described = source->provisional = false;
    source->levels = GM_BLACK_LEVELS;
    const gm_field *red = &layout->fields[GM_RED];
    return (red->type >= GM_F16 && red->scale == 0) || gm_source_flush(source, err);
}

bool gm_source_describe_columns(gm_source *source, const gm_columns *columns, uint64_t stride, gm_error *err)
{
    if (stride > GM_MAX_STRIDE)
        return gm_fail(err, GM_BAD_INPUT, "a point has %" PRIu64 " bytes, and may have %d; leave fields out",
                       stride, GM_MAX_STRIDE);
    for (size_t i = 0; i < columns->count; i++) {
        const gm_column *column = &columns->items[i];
        uint64_t end = (uint64_t)column->field.offset + gm_type_size(column->field.type);
        if (end > stride)
            return gm_fail(err, GM_BAD_INPUT,
                           "the field '%s' ends at byte %" PRIu64 " of a point that has only %" PRIu64,
                           column->name, end, stride);
    }
    gm_layout layout = {.stride = (uint32_t)stride};
    return gm_source_lay_out(source, columns, &layout, err) && gm_source_describe(source, &layout, err);
}

bool gm_source_write(gm_source *source, const void *bytes, size_t size, gm_error *err)
{
    const uint8_t *at = bytes;
    while (!source->described && size) {
        size_t room = (size_t)TRIAL_RECORDS * source->layout.stride - source->trial.size;
        size_t held = GM_MIN(size, room);
        if (!gm_buffer_append(&source->trial, at, held, err) || (held == room && !send_trial(source, err)))
            return false;
        at += held;
        size -= held;
    }
    gm_sink *sink = source->input.sink;
    return gm_may_go_on(err) && (size == 0 || sink->write(sink, at, size, err));
}

bool gm_source_expand(gm_source *source, uint64_t size, gm_error *err)
{
    source->expanded += size;
    return source->expanded <= source->input.max_bytes ||
           gm_fail(err, GM_TOO_LARGE,
                   "the body expands past the limit of %" PRIu64
                   " bytes; send the cloud in parts, or raise the limit in the configuration",
                   source->input.max_bytes);
}

static bool refuse_filler(gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT,
                   "more than %d lines or entries hold no point, but headers, comments or other words; "
                   "remove them",
                   GM_MOST_FILLER);
}

bool gm_source_count_filler(gm_source *source, int64_t change, gm_error *err)
{
    source->filler += change;
    return source->filler <= GM_MOST_FILLER || refuse_filler(err);
}

bool gm_source_count_header(gm_source *source, uint64_t lines, gm_error *err)
{
    if (lines > GM_MOST_FILLER)
        return refuse_filler(err);
    return lines <= USUAL_HEADER_LINES ||
           gm_source_count_filler(source, (int64_t)lines - USUAL_HEADER_LINES, err);
}

void gm_source_note_variant(gm_source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source->variant, sizeof source->variant, format, arguments);
    va_end(arguments);
}

void gm_source_note_wrapping(gm_source *source, const char *name)
{
    size_t used = strlen(source->wrappings);
    if (!strstr(source->wrappings, name))
        snprintf(source->wrappings + used, sizeof source->wrappings - used, ", %s", name);
}

void gm_source_ignore_fields(gm_source *source, const char *title)
{
    if (source->given.count)
        gm_warn(
            source->input.warnings,
            "`fields` was not used, as the body is %s and names its own; add input=raw if it is headerless",
            title);
}
