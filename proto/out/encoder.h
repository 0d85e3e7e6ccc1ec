/* proto/out/encoder.h: a raster in, an answer's body out. */
#pragma once

#include "engine/read/raster.h"
#include "engine/scan.h"
#include "proto/in/reader.h"
#include "proto/out/colormap.h"

typedef struct gm_output_format gm_output_format;

enum { GM_UNCOMPRESSED, GM_DEFLATE, GM_LZW, GM_ZSTD };

typedef struct {
    const gm_options *engine;       /* For the names of its own layers, while the options are read. */
    const gm_output_format *format; /* NULL until `format` or Accept has chosen. */
    gm_layer_list layers;           /* Empty until `layers` or the format's default has. */
    int decimals;                   /* Negative for each layer's own. */
    bool float64;

    const gm_colormap *colormap; /* NULL for the format's own. */
    gm_scale range;
    bool has_range;
    bool shade;
    gm_layer_choice relief; /* The heights to shade by; no layer for those that are drawn. */
    uint32_t columns;       /* Of the terminal. */

    bool has_crs;                 /* In place of the file's. */
    uint32_t epsg, vertical_epsg; /* 0 for none. */
    bool has_compression;
    size_t compression; /* Of a GeoTIFF. */
} gm_output_options;

extern const gm_option gm_output_option_table[];
gm_output_options gm_output_defaults(void);

/* Picks the format, by the Accept header (or NULL) if no option did, and its default layers.
 * Adds any layer that the format needs for itself. Fails for options that the format cannot serve, before any
 * of the body is read. */
bool gm_output_settle(gm_output_options *options, const char *accept, gm_error *err);

typedef struct {
    const gm_raster *raster;
    const gm_output_options *options;
    const gm_point_counts *points; /* NULL if the request brought none; input likewise. */
    const gm_input_report *input;
    const gm_crs *crs; /* May be NULL. */
    const gm_warnings *warnings;
    const uint64_t *version;       /* Of a map, for an answer that depends on it; else NULL. */
    const gm_alignment *alignment; /* Of a batch that was to be aligned; else NULL. */
    uint8_t *room; /* Host memory where the answer will end up. An encoder may put its bulk there at once. */
    size_t room_size;
    void *device_room; /* A loan with room for the values, which the answer then leaves out. For an NPY. */
} gm_answer;

struct gm_output_format {
    const char *name;
    const char *content_type;
    const char *default_layers;
    bool (*encode)(const gm_answer *answer, gm_rope *body, gm_error *err);
    bool (*settle)(gm_output_options *options, gm_error *err); /* May be NULL. */
    bool values_only;                                          /* It shows no statistics. */
};
