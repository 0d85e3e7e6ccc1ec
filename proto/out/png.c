/* PNG: one layer in colour, a pixel to a cell, north up. Empty and unknown cells are transparent. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/out/formats.h"

typedef struct {
    const gm_geometry *grid;
    const gm_band *band;
    const double *heights; /* NULL for no shading. */
    double steepness;      /* Of a rise of 1 from one cell to the next. */
    const gm_colormap *colormap;
    gm_scale scale;
} picture;

/* The layer that gives the relief joins the list, where it is last. */
bool gm_settle_png(gm_output_options *options, gm_error *err)
{
    gm_layer_list *layers = &options->layers;
    if (layers->count > 1)
        return gm_fail(err, GM_BAD_INPUT, "format=png draws one layer, not %zu: choose one, as in layers=%s",
                       layers->count, layers->items[0].name);
    gm_layer_choice *relief = &options->relief;
    if (options->shade && !relief->layer && gm_is_true_color(layers->items[0].layer))
        *relief = (gm_layer_choice){.layer = &gm_layer_table[GM_LAYER_max], .name = "max"};
    if (options->shade && relief->layer && strcmp(relief->name, layers->items[0].name) != 0)
        layers->items[layers->count++] = *relief;
    return true;
}

/* The rise per cell at *at, along an axis whose neighbours lie `step` elements away. */
static double rise_at(const double *at, size_t step, uint32_t index, uint32_t length)
{
    bool has_before = index > 0 && !gm_is_null(*(at - step));
    bool has_after = index + 1 < length && !gm_is_null(at[step]);
    double rise = (has_after ? at[step] : *at) - (has_before ? *(at - step) : *at);
    return has_before && has_after ? rise / 2 : rise;
}

/* 1 on level ground. The sun stands in the north-west, 45 degrees up. */
static double brightness_at(const picture *self, uint32_t col, uint32_t row)
{
    const double ambient = 0.35;
    const gm_geometry *grid = self->grid;
    const double *at = self->heights + (size_t)row * grid->width + col;
    if (gm_is_null(*at))
        return 1;
    double east = rise_at(at, 1, col, grid->width) * self->steepness;
    double north = rise_at(at, grid->width, row, grid->height) * self->steepness;
    double sunlight = (1 + (east - north) * M_SQRT1_2) / sqrt(1 + east * east + north * north);
    return ambient + (1 - ambient) * fmax(sunlight, 0);
}

static uint8_t to_byte(double level)
{
    return level < 255 ? (uint8_t)lrint(level) : 255;
}

static void paint_row(const picture *self, uint32_t row, uint8_t *pixel)
{
    const gm_layer *layer = self->band->choice.layer;
    const double *values = self->band->values + (size_t)row * self->grid->width;
    bool true_color = gm_is_true_color(layer);
    memset(pixel, 0, (size_t)self->grid->width * 4);
    for (uint32_t col = 0; col < self->grid->width; col++, pixel += 4) {
        if (!gm_has_value(values[col], layer->zero_is_empty))
            continue;
        gm_color color = true_color
                             ? gm_color_unpack((uint32_t)values[col])
                             : gm_color_at(self->colormap, gm_scale_position(self->scale, values[col]));
        double brightness = self->heights ? brightness_at(self, col, row) : 1;
        pixel[0] = to_byte(color.red * brightness);
        pixel[1] = to_byte(color.green * brightness);
        pixel[2] = to_byte(color.blue * brightness);
        pixel[3] = 255;
    }
}

static void add_text(png_structp png, png_infop info, const char *key, const char *text)
{
    png_text chunk = {.compression = PNG_TEXT_COMPRESSION_NONE, .key = (char *)key, .text = (char *)text};
    png_set_text(png, info, &chunk, 1);
}

/* What the pixels cannot say, under the names of the options that would ask for it. */
static void add_legend(const picture *self, png_structp png, png_infop info)
{
    char text[128];
    gm_box box = gm_geometry_bounds(self->grid);
    add_text(png, info, "layers", self->band->choice.name);
    snprintf(text, sizeof text, "%.15g,%.15g,%.15g,%.15g", box.xmin, box.ymin, box.xmax, box.ymax);
    add_text(png, info, "bounds", text);
    snprintf(text, sizeof text, "%.15g,%.15g", self->scale.low, self->scale.high);
    if (!gm_is_true_color(self->band->choice.layer))
        add_text(png, info, "range", text);
}

static void on_error(png_structp png, png_const_charp message)
{
    gm_fail(png_get_error_ptr(png), GM_UNAVAILABLE, "writing the PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_bytes(png_structp png, png_bytep bytes, size_t size)
{
    if (!gm_buffer_append(png_get_io_ptr(png), bytes, size, png_get_error_ptr(png)))
        png_longjmp(png, 1);
}

static void on_flush(GM_UNUSED png_structp png)
{
}

static bool write_picture(const picture *self, png_structp png, png_infop info, uint8_t *pixels)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, self->grid->width, self->grid->height, 8, PNG_COLOR_TYPE_RGB_ALPHA,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Scattered cells gain little from libpng's search for the best filter, or from a higher level. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_compression_level(png, 2);
    add_legend(self, png, info);
    png_write_info(png, info);
    for (uint32_t row = self->grid->height; row-- > 0;) {
        if (!gm_may_go_on(png_get_error_ptr(png)))
            return false;
        paint_row(self, row, pixels);
        png_write_row(png, pixels);
    }
    png_write_end(png, NULL);
    return true;
}

bool gm_encode_png(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    gm_band band, relief;
    if (!gm_band_to_draw(raster, 0, &band, err))
        return false;
    relief = band;
    if (raster->band_count > 1 && !gm_band_to_draw(raster, 1, &relief, err))
        return false;
    picture self = {.grid = &raster->grid,
                    .band = &band,
                    .steepness = answer->raster->grid.inverse *
                                 (answer->raster->units.up / answer->raster->units.across),
                    .heights = answer->options->shade ? relief.values : NULL,
                    .colormap = answer->options->colormap,
                    .scale = gm_band_scale(answer, &band)};

    gm_buffer file = {0};
    uint8_t *pixels = malloc((size_t)raster->grid.width * 4);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, err, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, on_bytes, on_flush);
    bool ok = pixels && info ? write_picture(&self, png, info, pixels) : gm_out_of_memory(err);
    png_destroy_write_struct(&png, &info);
    free(pixels);
    if (!ok)
        gm_buffer_free(&file);
    return ok && gm_rope_adopt(body, &file, err);
}
