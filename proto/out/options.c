/* The options that shape an answer. */
#include <stdio.h>
#include <strings.h>

#include "engine/crs.h"
#include "proto/out/formats.h"

gm_output_options gm_output_defaults(void)
{
    return (gm_output_options){.decimals = -1, .columns = 80};
}

static bool is_word(const char *text, const char *word)
{
    size_t index;
    gm_error ignored;
    return gm_parse_name(text, &word, 1, sizeof word, &index, &ignored);
}

static bool parse_layers(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    gm_output_options *options = settings;
    return gm_parse_layers(text, options->engine, &options->layers, err);
}

static bool parse_format(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    return gm_parse_output_format(text, &((gm_output_options *)settings)->format, err);
}

static bool parse_decimals(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    uint64_t decimals;
    if (!gm_parse_integer(text, 0, GM_MAX_DECIMALS, &decimals, err))
        return false;
    ((gm_output_options *)settings)->decimals = (int)decimals;
    return true;
}

static bool parse_dtype(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    static const char *const names[] = {"float32", "float64"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    ((gm_output_options *)settings)->float64 = index == 1;
    return true;
}

static bool parse_range(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    gm_output_options *options = settings;
    double ends[2];
    options->has_range = !is_word(text, "auto");
    if (!options->has_range)
        return true;
    if (!gm_parse_numbers(text, "LOW,HIGH", ends, 2, err))
        return false;
    if (!(ends[0] < ends[1] && isfinite(ends[1] - ends[0])))
        return gm_fail(err, GM_BAD_INPUT, "expected LOW,HIGH with LOW below HIGH, and a finite span");
    options->range = (gm_scale){ends[0], ends[1]};
    return true;
}

static bool parse_shade(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    gm_output_options *options = settings;
    gm_layer_list named = {0};
    options->relief = (gm_layer_choice){0};
    if (gm_parse_bool(text, &options->shade, err))
        return true;
    if (!gm_parse_layers(text, options->engine, &named, err) || named.count != 1 ||
        gm_is_true_color(named.items[0].layer))
        return gm_fail(err, GM_BAD_INPUT, "expected true, false, or one layer of heights such as max");
    options->shade = true;
    options->relief = named.items[0];
    return true;
}

static bool parse_columns(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    uint64_t columns;
    if (!gm_parse_integer(text, 20, 1000, &columns, err))
        return false;
    ((gm_output_options *)settings)->columns = (uint32_t)columns;
    return true;
}

static bool parse_code(const char *text, size_t length, uint32_t *code)
{
    char digits[16];
    uint64_t number = 0;
    bool ok = length < sizeof digits && snprintf(digits, sizeof digits, "%.*s", (int)length, text) &&
              gm_parse_integer(digits, GM_MIN_EPSG, GM_MAX_EPSG, &number, &(gm_error){0});
    *code = (uint32_t)number;
    return ok;
}

static const char *past_authority(const char *text)
{
    text += strspn(text, " \t");
    return strncasecmp(text, "EPSG:", 5) == 0 ? text + 5 + strspn(text + 5, " \t") : NULL;
}

/* A bare + arrives as a space. */
static bool parse_codes(const char *text, gm_output_options *options)
{
    size_t length = strcspn(text, "+ \t");
    const char *rest = text + length + strspn(text + length, " \t"), *second = rest + (*rest == '+');
    second = past_authority(second) ? past_authority(second) : second;
    return parse_code(text, length, &options->epsg) &&
           (!*rest || parse_code(second, strlen(second), &options->vertical_epsg));
}

static bool parse_crs(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    gm_output_options *options = settings;
    options->has_crs = true;
    return is_word(text, "none") || (past_authority(text) && parse_codes(past_authority(text), options)) ||
           gm_fail(err, GM_BAD_INPUT,
                   "expected EPSG:N with N from %d to %d, as in EPSG:32633; with a system of heights, as in "
                   "EPSG:25832+5799; or none",
                   GM_MIN_EPSG, GM_MAX_EPSG);
}

static bool parse_compress(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    static const char *const names[] = {"none", "deflate", "lzw", "zstd"};
    gm_output_options *options = settings;
    options->has_compression = true;
    return GM_PARSE_NAME(text, names, &options->compression, err);
}

const gm_option gm_output_option_table[] = {
    {"layers", GM_OUTPUT_OPTIONS, parse_layers, .meaning = "The layers to answer with."},
    {"format", GM_OUTPUT_OPTIONS, parse_format, .meaning = "The answer's format.", .standard = "json"},
    {"decimals", GM_OUTPUT_OPTIONS, parse_decimals, .meaning = "The digits after the point in text."},
    {"dtype", GM_OUTPUT_OPTIONS, parse_dtype, .meaning = "The type of binary values.", .standard = "float32"},
    {"colormap", GM_OUTPUT_OPTIONS, gm_colormap_parser, offsetof(gm_output_options, colormap),
     .meaning = "The colours of a picture."},
    {"range", GM_OUTPUT_OPTIONS, parse_range, .meaning = "The values at the ends of the colours.",
     .standard = "auto"},
    {"shade", GM_OUTPUT_OPTIONS, parse_shade, .meaning = "Whether to shade a picture, or by which layer.",
     .standard = "false"},
    {"columns", GM_OUTPUT_OPTIONS, parse_columns, .meaning = "The width of a map in text.", .standard = "80"},
    {"compress", GM_OUTPUT_OPTIONS, parse_compress, .meaning = "How a GeoTIFF is compressed."},
    {"crs", GM_OUTPUT_OPTIONS | GM_INPUT_OPTIONS, parse_crs,
     .meaning = "The grid's coordinate system, in place of the file's."},
    {0},
};
