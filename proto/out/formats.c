/* Choosing an output format, and what the encoders share. */
#include "proto/out/formats.h"

#include "proto/out/header_list.h"

#define ROW(name, content_type, layers, ...) {#name, content_type, layers, gm_encode_##name, __VA_ARGS__},
static const gm_output_format formats[] = {GM_OUTPUT_FORMATS(ROW)};

bool gm_parse_output_format(const char *text, const gm_output_format **format, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, formats, &index, err))
        return false;
    *format = &formats[index];
    return true;
}

const gm_output_format *gm_most_acceptable(const char *accept)
{
    const gm_output_format *chosen = &formats[0];
    gm_preference best = {0};
    for (size_t i = 0; accept && i < GM_COUNT_OF(formats); i++) {
        gm_preference preference = gm_preference_for(accept, formats[i].content_type);
        /* Its type is a GeoTIFF's, and only a parameter tells them apart. */
        bool is_meant = formats[i].encode == gm_encode_cog && chosen->encode == gm_encode_geotiff &&
                        strcasestr(accept, "cloud-optimized");
        if (gm_prefers(preference, best) || is_meant) {
            best = preference;
            chosen = &formats[i];
        }
    }
    return chosen;
}

bool gm_output_settle(gm_output_options *options, const char *accept, gm_error *err)
{
    if (!options->format)
        options->format = gm_most_acceptable(accept);
    const gm_output_format *format = options->format;
    options->layers.values_only = format->values_only;
    options->layers.summary_only = format->encode == gm_encode_summary;
    return (options->layers.count || gm_parse_layers(format->default_layers, NULL, &options->layers, err)) &&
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

const uint8_t *gm_fetch_north_up(const gm_answer *answer, const double *values, uint32_t width,
                                 uint32_t height, gm_error *err)
{
    gm_queue *queue = answer->raster->queue;
    size_t size = gm_value_size(answer) * width * height;
    void *turned = gm_alloc(queue, size);
    GM_RUN(queue, north_up, width, height, .from = values, .width = width, .height = height,
           .float64 = answer->options->float64, .to = turned);
    const uint8_t *bytes = gm_fetch(queue, turned, size);
    return gm_wait(queue, err) ? bytes : NULL;
}

gm_scale gm_band_scale(const gm_answer *answer, const gm_band *band)
{
    return answer->options->has_range ? answer->options->range
                                      : gm_scale_fitting(band, gm_cell_count(&answer->raster->grid));
}
