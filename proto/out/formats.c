/* The only list of output formats: `format` and Accept both read it. Also what the encoders share. */
#include "proto/out/formats.h"

#include "proto/out/header_list.h"

#define STANDARD_LAYERS "count,min,max,mean,variance"

/* Of those that a client accepts alike, the first wins. */
static const gm_output_format formats[] = {
    {"json", "application/json", STANDARD_LAYERS, gm_encode_json, NULL, false},
    {"sparse", "application/json", STANDARD_LAYERS, gm_encode_sparse, NULL, false},
    {"summary", "application/json", STANDARD_LAYERS, gm_encode_summary, NULL, false},
    {"npy", "application/x-npy", STANDARD_LAYERS, gm_encode_npy, NULL, true},
    {"arrays", "application/vnd.gridmapd.arrays", STANDARD_LAYERS, gm_encode_arrays, NULL, false},
    {"png", "image/png", "max", gm_encode_png, gm_settle_png, false},
    {"geotiff", "image/tiff; application=geotiff", STANDARD_LAYERS, gm_encode_geotiff, NULL, true},
    {"text", "text/plain; charset=utf-8", "max", gm_encode_text, gm_settle_text, false},
    {"csv", "text/csv", STANDARD_LAYERS, gm_encode_csv, NULL, true},
    {"nav2", "application/x-tar", "occupancy", gm_encode_nav2, gm_settle_nav2, true},
};

bool gm_parse_output_format(const char *text, const gm_output_format **format, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, formats, &index, err))
        return false;
    *format = &formats[index];
    return true;
}

/* A client that accepts none of them gets JSON, as RFC 9110 allows. */
static const gm_output_format *most_acceptable(const char *accept)
{
    const gm_output_format *chosen = &formats[0];
    gm_preference best = {0};
    for (size_t i = 0; accept && i < GM_COUNT_OF(formats); i++) {
        gm_preference preference = gm_preference_for(accept, formats[i].content_type);
        if (gm_prefers(preference, best)) {
            best = preference;
            chosen = &formats[i];
        }
    }
    return chosen;
}

bool gm_output_settle(gm_output_options *options, const char *accept, gm_error *err)
{
    if (!options->format)
        options->format = most_acceptable(accept);
    const gm_output_format *format = options->format;
    options->layers.values_only = format->values_only;
    options->layers.summary_only = format->encode == gm_encode_summary;
    return (options->layers.count || gm_parse_layers(format->default_layers, &options->layers, err)) &&
           (!format->settle || format->settle(options, err));
}

uint8_t gm_band_decimals(const gm_answer *answer, size_t band)
{
    int asked = answer->options->decimals;
    return asked < 0 ? answer->raster->bands[band].choice.layer->decimals : (uint8_t)asked;
}

size_t gm_value_size(const gm_answer *answer)
{
    return answer->options->float64 ? sizeof(double) : sizeof(float);
}

gm_scale gm_band_scale(const gm_answer *answer, const gm_band *band)
{
    return answer->options->has_range ? answer->options->range
                                      : gm_scale_fitting(band, gm_cell_count(&answer->raster->grid));
}
