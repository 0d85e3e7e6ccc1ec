/* The map.yaml and map.pgm that Nav2's map_server loads, in a tar archive. */
#include <stdio.h>
#include <stdlib.h>

#include "grid/terrain/driving.h"
#include "proto/document.h"
#include "proto/out/formats.h"

enum { TAR_BLOCK = 512, PIXEL_BLOCKED = 0, PIXEL_UNKNOWN = 205, PIXEL_FREE = 254 };

static const char zeros[2 * TAR_BLOCK];

bool gm_settle_nav2(gm_output_options *options, gm_error *err)
{
    return (options->layers.count == 1 && strcmp(options->layers.items[0].name, "occupancy") == 0) ||
           gm_fail(err, GM_BAD_INPUT,
                   "format=nav2 holds occupancy alone; leave layers out, or use format=npy");
}

/* A ustar header with no owner and no time, so that the same map gives the same bytes. */
static bool begin_file(gm_rope *body, const char *name, size_t size, gm_error *err)
{
    char header[TAR_BLOCK] = {0};
    snprintf(header, 100, "%s", name);
    snprintf(header + 100, 56, "0000644%c0000000%c0000000%c%011zo%c00000000000", 0, 0, 0, size, 0);
    memset(header + 148, ' ', 8);
    header[156] = '0';
    snprintf(header + 257, 9, "ustar%c00", 0);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum);
    return gm_rope_copy(body, header, sizeof header, err);
}

static bool end_file(gm_rope *body, size_t size, gm_error *err)
{
    return size % TAR_BLOCK == 0 || gm_rope_borrow(body, zeros, TAR_BLOCK - size % TAR_BLOCK, err);
}

/* YAML 1.1 reads 1e-05 as a string, and 1.0e-05 as a number. */
static const char *yaml_number(double value, char text[40])
{
    char digits[GM_EXACT_ROOM];
    int whole = (int)strcspn(gm_exact_text(value, digits), "e");
    snprintf(text, 40, "%.*s%s%s", whole, digits, strchr(digits, '.') ? "" : ".0", digits + whole);
    return text;
}

/* ROS knows only metres. */
static bool add_yaml(const gm_geometry *grid, double unit, gm_rope *body, gm_error *err)
{
    gm_box bounds = gm_geometry_bounds(grid);
    char resolution[40], x[40], y[40], text[320];
    /* The unknown pixel reads as 0.19608, so the common free_thresh of 0.25 would make it free. */
    size_t size = (size_t)snprintf(text, sizeof text,
                                   "image: map.pgm\nmode: trinary\nresolution: %s\norigin: [%s, %s, 0.0]\n"
                                   "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
                                   yaml_number(grid->resolution * unit, resolution),
                                   yaml_number(bounds.xmin * unit, x), yaml_number(bounds.ymin * unit, y));
    return begin_file(body, "map.yaml", size, err) && gm_rope_copy(body, text, size, err) &&
           end_file(body, size, err);
}

static bool add_picture(const gm_raster *raster, gm_rope *body, gm_error *err)
{
    const gm_geometry *grid = &raster->grid;
    const float *occupancy = gm_raster_fetch(raster, 0, false, err);
    char heading[40];
    size_t length = (size_t)snprintf(heading, sizeof heading, "P5\n%u %u\n255\n", grid->width, grid->height);
    size_t size = length + gm_cell_count(grid);
    if (!occupancy || !begin_file(body, "map.pgm", size, err))
        return false;
    gm_buffer file = {0};
    if (!gm_buffer_reserve(&file, size, err))
        return false;
    file.size = size;
    uint8_t *pixel = mempcpy(file.bytes, heading, length);
    for (size_t row = grid->height; row-- > 0;)
        for (size_t cell = row * grid->width; cell < (row + 1) * grid->width; cell++)
            *pixel++ = occupancy[cell] == GM_FREE       ? PIXEL_FREE
                       : occupancy[cell] == GM_OCCUPIED ? PIXEL_BLOCKED
                                                        : PIXEL_UNKNOWN;
    return gm_rope_adopt(body, &file, err) && end_file(body, size, err);
}

bool gm_encode_nav2(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    return add_yaml(&answer->raster->grid, answer->raster->units.across, body, err) &&
           add_picture(answer->raster, body, err) && gm_rope_borrow(body, zeros, sizeof zeros, err);
}
