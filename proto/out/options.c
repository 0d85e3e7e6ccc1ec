#include "proto/grid_options.h"
#include "proto/layer_options.h"
#include "proto/out/formats.h"

#define STANDARD_LAYERS "count,min,max,mean,variance"

static const gm_output_format formats[] = {
    {"json", "application/json", STANDARD_LAYERS, gm_encode_json},
    {"sparse", "application/json", STANDARD_LAYERS, gm_encode_sparse},
    {"summary", "application/json", STANDARD_LAYERS, gm_encode_summary},
    {"npy", "application/x-npy", STANDARD_LAYERS, gm_encode_npy},
};

gm_output_options gm_output_defaults(void)
{
    return (gm_output_options){.decimals = -1};
}

uint8_t gm_band_decimals(const gm_answer *answer, size_t band)
{
    int asked = answer->options->decimals;
    return asked < 0 ? answer->raster->bands[band].choice.layer->decimals : (uint8_t)asked;
}

static bool parse_layers(const char *text, void *settings, gm_error *err)
{
    return gm_parse_layers(text, &((gm_output_options *)settings)->layers, err);
}

static bool parse_format(const char *text, void *settings, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, formats, &index, err))
        return false;
    ((gm_output_options *)settings)->format = &formats[index];
    return true;
}

static bool parse_window(const char *text, void *settings, gm_error *err)
{
    gm_output_options *options = settings;
    options->has_window = true;
    return gm_parse_box(text, &options->window, err);
}

static bool parse_decimals(const char *text, void *settings, gm_error *err)
{
    uint64_t decimals;
    if (!gm_parse_integer(text, 0, GM_MAX_DECIMALS, &decimals, err))
        return false;
    ((gm_output_options *)settings)->decimals = (int)decimals;
    return true;
}

static bool parse_dtype(const char *text, void *settings, gm_error *err)
{
    static const char *const names[] = {"float32", "float64"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    ((gm_output_options *)settings)->float64 = index == 1;
    return true;
}

const gm_option gm_output_option_table[] = {
    {"layers", parse_layers},     {"format", parse_format}, {"window", parse_window},
    {"decimals", parse_decimals}, {"dtype", parse_dtype},   {0},
};

bool gm_output_settle(gm_output_options *options, const char *accept, gm_error *err)
{
    for (size_t i = 0; accept && !options->format && i < GM_COUNT_OF(formats); i++)
        if (strstr(accept, formats[i].content_type))
            options->format = &formats[i];
    if (!options->format)
        options->format = &formats[0];
    return options->layers.count || gm_parse_layers(options->format->default_layers, &options->layers, err);
}
