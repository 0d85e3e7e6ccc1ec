/* grid/sensors/range_image.h: a scan as its sensor saw it. Each pixel, a direction, keeps its nearest return.
 *
 * Directions are measured along a diamond, not a circle, which takes only a division: a pixel is 0.22 to 0.45
 * degrees. Distances here are horizontal.
 *
 * The image is drawn and read in float32, from the sensor: a robot's GPU is 64 times slower in float64. */
#pragma once

#include "base/team.h"
#include "grid/cells/sight.h"

enum { GM_IMAGE_COLS = 1024, GM_IMAGE_ROWS = 512, GM_IMAGE_STEPS_PER_UNIT = 256 };

/* Lines that lay a power of two apart would all fall in the same few sets of a cache. */
enum { GM_LINE_PADDING = 8, GM_IMAGE_STRIDE = GM_IMAGE_COLS + GM_LINE_PADDING };

typedef struct {
    uint64_t farthest[GM_IMAGE_COLS]; /* Of each column, in steps, plus 1. */
    uint64_t
        pixels[GM_IMAGE_ROWS * GM_IMAGE_STRIDE]; /* Rays as keys, of which the nearest is the greatest. */
} gm_range_image;

typedef struct {
    float distance; /* Negative where nothing returned. */
    float slope;
} gm_ray;

GM_INLINE double gm_image_col(double dx, double dy)
{
    double share = dy / (fabs(dx) + fabs(dy));
    return (dx < 0 ? 2 - share : share < 0 ? 4 + share : share) * (GM_IMAGE_COLS / 4.0);
}

/* The unit vector along the first edge of a column. */
GM_INLINE void gm_image_way(uint32_t col, float way[2])
{
    float turn = (float)col / (GM_IMAGE_COLS / 4.0F), north = turn < 1   ? turn
                                                              : turn < 3 ? 2 - turn
                                                                         : turn - 4;
    float east = turn < 1 || turn >= 3 ? 1 - fabsf(north) : fabsf(north) - 1;
    float inverse = 1 / sqrtf(east * east + north * north);
    way[0] = east * inverse;
    way[1] = north * inverse;
}

/* A place as the sensor sees it. */
typedef struct {
    float distance;
    float pixels_per_unit; /* Sideways. */
    int col;
} gm_bearing;

/* Its distance is 0, infinite or null for a place that has no bearing. */
GM_INLINE gm_bearing gm_bearing_of(float dx, float dy)
{
    float inverse = 1 / (fabsf(dx) + fabsf(dy)), share = dy * inverse, distance = sqrtf(dx * dx + dy * dy);
    float col = (dx < 0 ? 2 - share : share < 0 ? 4 + share : share) * (GM_IMAGE_COLS / 4.0F);
    gm_bearing bearing = {distance, (GM_IMAGE_COLS / 4.0F) * (distance * inverse) * inverse,
                          col >= 0 && col < GM_IMAGE_COLS ? (int)col : 0};
    return bearing;
}

GM_INLINE float gm_row_towards(float distance, float dz)
{
    return (dz / (fabsf(dz) + distance) + 1) * (GM_IMAGE_ROWS / 2.0F);
}

/* A return as the image takes it. */
typedef struct {
    int32_t pixel; /* Negative if it has none. */
    float steps;
    uint64_t key;
} gm_drawn_ray;

GM_INLINE gm_drawn_ray gm_draw_ray(float dx, float dy, float dz)
{
    gm_bearing bearing = gm_bearing_of(dx, dy);
    float steps = floorf(bearing.distance * GM_IMAGE_STEPS_PER_UNIT), slope = dz / bearing.distance;
    slope = slope < -1e9F ? -1e9F : slope;
    float row = gm_row_towards(1, slope);
    bool is_in_image = (bearing.distance > 0) & (steps < (float)GM_VALUE_LIMIT) & (row < GM_IMAGE_ROWS);
    gm_drawn_ray ray = {
        (int32_t)(is_in_image ? row : -1) * GM_IMAGE_STRIDE + bearing.col, steps,
        ~((uint64_t)gm_single_key(steps / GM_IMAGE_STEPS_PER_UNIT) << 32 | gm_single_key(slope))};
    return ray;
}

/* Other threads may be adding theirs. */
GM_INLINE void gm_range_image_add(gm_range_image *image, gm_drawn_ray ray)
{
    if (ray.pixel < 0)
        return;
    gm_raise_word(&image->pixels[ray.pixel], ray.key);
    gm_raise_word(&image->farthest[ray.pixel % GM_IMAGE_STRIDE], (uint64_t)(int64_t)ray.steps + 1);
}

GM_INLINE gm_ray gm_ray_of(uint64_t key)
{
    gm_ray ray = {key ? gm_from_single_key((uint32_t)(~key >> 32)) : -1, gm_from_single_key((uint32_t)~key)};
    return ray;
}

GM_INLINE gm_ray gm_ray_at(const gm_range_image *image, int col, int row)
{
    return gm_ray_of(image->pixels[row * GM_IMAGE_STRIDE + (col & (GM_IMAGE_COLS - 1))]);
}
