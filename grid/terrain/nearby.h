/* grid/terrain/nearby.h: a surface through scattered heights, from the nearest of them in each direction. */
#pragma once

#include "grid/cells/sight.h"
#include "grid/terrain/elementary.h"
#include "grid/terrain/neighbourhood.h"

enum { GM_FARTHEST_NEARBY = 63 };

/* A bit for each place of a sheet, so that one word shows the nearest in a row. Each row has a spare word at
 * both ends. */
GM_INLINE size_t gm_mask_words(uint32_t width, uint32_t rows)
{
    return ((size_t)width / 64 + 3) * rows;
}

GM_INLINE size_t gm_mask_word(uint32_t width, int64_t col, int64_t row)
{
    return gm_mask_words(width, (uint32_t)row) + (size_t)(col + 64) / 64;
}

GM_INLINE bool gm_mask_has(const uint64_t *mask, uint32_t width, int64_t col, int64_t row)
{
    return mask[gm_mask_word(width, col, row)] >> (col & 63) & 1;
}

GM_INLINE void gm_mask_set(uint64_t *mask, uint32_t width, int64_t col, int64_t row)
{
    gm_raise_bits(&mask[gm_mask_word(width, col, row)], 1ULL << (col & 63));
}

/* The 64 places from `col` eastwards. */
GM_INLINE uint64_t gm_mask_run(const uint64_t *mask, uint32_t width, int64_t col, int64_t row)
{
    const uint64_t *word = &mask[gm_mask_word(width, col, row)];
    return word[0] >> (col & 63) | word[1] << 1 << (63 - (col & 63));
}

/* A place is a word. */
typedef struct {
    gm_sheet heights;
    uint64_t *mask; /* Zeros at first. */
} gm_mask_known_args;

GM_INLINE void gm_mask_known(const gm_mask_known_args *args, uint32_t word, uint32_t row)
{
    uint64_t bits = 0;
    for (int bit = 0; bit < 64; bit++)
        bits |= (uint64_t)!gm_is_null(gm_sheet_at(args->heights, (int64_t)word * 64 + bit, row)) << bit;
    args->mask[gm_mask_word(args->heights.width, (int64_t)word * 64, row)] = bits;
}

typedef struct {
    gm_sheet heights;
    const uint64_t *mask; /* Those that count. */
    int reach;            /* Up to GM_FARTHEST_NEARBY. */
    double blur;          /* Heights within this squared distance count about alike. */
} gm_scatter;

/* Distances are in places. A place's own height is left out. */
typedef struct {
    double z;       /* Null if none is in reach. */
    double rise;    /* The steepest, for each place. */
    double nearest; /* To a height. */
    bool is_amid;   /* There is one in each quadrant. */
} gm_surface;

typedef struct {
    double w, x, y, z, xx, xy, yy, xz, yz;
    int nearest, quadrants[4]; /* Squared distances. */
} gm_gathering;

/* A height, and where it lies from the place. */
typedef struct {
    int east, north;
    bool counts;
    double z;
} gm_sighted;

/* The nearest heights of a row: to the west, in the place's own column, and to the east. */
GM_INLINE void gm_search_row(const gm_scatter *scatter, int64_t col, int64_t row, int north,
                             gm_sighted found[3])
{
    uint32_t width = scatter->heights.width;
    bool exists = (uint64_t)(row + north) < scatter->heights.height;
    row += exists ? north : 0;
    uint64_t west = gm_mask_run(scatter->mask, width, col - 64, row),
             east = gm_mask_run(scatter->mask, width, col, row);
    const int easts[3] = {gm_highest_bit(west | 1) - 64, 0, gm_lowest_bit(east >> 1 | 1ULL << 63) + 1};
    GM_UNROLL(3)
    for (int i = 0; i < 3; i++) {
        int squared = easts[i] * easts[i] + north * north;
        bool counts =
            exists && squared <= scatter->reach * scatter->reach && (i != 1 || ((east & 1) && north));
        found[i].east = easts[i], found[i].north = north, found[i].counts = counts;
        found[i].z = counts ? scatter->heights.values[row * width + col + easts[i]] : 0;
    }
}

GM_INLINE void gm_gather_height(const gm_scatter *scatter, const gm_sighted *height, gm_gathering *sum)
{
    int east = height->east, north = height->north, squared = east * east + north * north;
    int quadrant = east > 0 && north >= 0 ? 0 : north > 0 ? 1 : east < 0 ? 2 : 3;
    GM_UNROLL(4)
    for (int i = 0; i < 4; i++)
        sum->quadrants[i] = i == quadrant ? GM_MIN(sum->quadrants[i], squared) : sum->quadrants[i];
    sum->nearest = GM_MIN(sum->nearest, squared);
    double z = height->z, away = squared + scatter->blur, w = 1 / (away * away * away), wx = w * east,
           wy = w * north;
    sum->w += w, sum->x += wx, sum->y += wy, sum->z += w * z;
    sum->xx += wx * east, sum->xy += wx * north, sum->yy += wy * north, sum->xz += wx * z, sum->yz += wy * z;
}

/* The rows that far to the south and north. All loads come first, as a GPU would wait for each. */
GM_INLINE void gm_gather_rows(const gm_scatter *scatter, int64_t col, int64_t row, int away,
                              gm_gathering *sum)
{
    gm_sighted found[6];
    gm_search_row(scatter, col, row, -away, found);
    gm_search_row(scatter, col, row, away, found + 3);
    GM_UNROLL(6)
    for (int i = 0; i < 6; i++)
        if (found[i].counts && (away || i < 3))
            gm_gather_height(scatter, &found[i], sum);
}

/* A plane by least squares, with weights that fall so fast that one side of a ledge hardly sways the other.
 */
GM_INLINE gm_surface gm_surface_at(const gm_scatter *scatter, int64_t col, int64_t row)
{
    const int none = 1 << 20;
    gm_gathering s = {0, 0, 0, 0, 0, 0, 0, 0, 0, none, {none, none, none, none}};
    int farthest = none;
    for (int north = 0; north <= scatter->reach && north * north <= farthest; north++) {
        gm_gather_rows(scatter, col, row, north, &s);
        farthest = GM_MAX(GM_MAX(s.quadrants[0], s.quadrants[1]), GM_MAX(s.quadrants[2], s.quadrants[3]));
        if (north * north > 16 * s.nearest + 16)
            break;
    }
    gm_surface surface = {gm_null(), 0, HUGE_VAL, farthest < none};
    if (s.nearest == none)
        return surface;
    double share = 1 / s.w, x = s.x * share, y = s.y * share, z = s.z * share;
    /* A tilt that few heights bear out is not carried far beyond them. */
    double stiffness = 0.02 * (x * x + y * y) + 1e-6;
    double xx = s.xx * share - x * x + stiffness, xy = s.xy * share - x * y,
           yy = s.yy * share - y * y + stiffness;
    double xz = s.xz * share - x * z, yz = s.yz * share - y * z, inverse = 1 / (xx * yy - xy * xy);
    double east = (xz * yy - yz * xy) * inverse, north = (yz * xx - xz * xy) * inverse;
    surface.z = z - east * x - north * y;
    surface.rise = sqrt(east * east + north * north);
    surface.nearest = sqrt((double)s.nearest);
    return surface;
}

/* For each word of a mask, the places that have a height within reach in their own column, to the south and
 * to the north. Most empty places are far from any, and these show that at once. */
typedef struct {
    gm_scatter scatter;
    uint64_t *south, *north; /* Zeros at first. */
} gm_outlook, gm_look_out_args;

GM_INLINE void gm_look_out(const gm_look_out_args *args, uint32_t word, uint32_t row)
{
    gm_sheet heights = args->scatter.heights;
    size_t own = gm_mask_word(heights.width, (int64_t)word * 64, row),
           stride = gm_mask_words(heights.width, 1);
    uint64_t south = 0, north = 0;
    for (uint32_t step = 0; step <= (uint32_t)args->scatter.reach; step++) {
        south |= step <= row ? args->scatter.mask[own - step * stride] : 0;
        north |= row + step < heights.height ? args->scatter.mask[own + step * stride] : 0;
    }
    args->south[own] = south;
    args->north[own] = north;
}

/* Null unless the place has a height in each quadrant. */
GM_INLINE double gm_height_amid(const gm_outlook *outlook, int64_t col, int64_t row)
{
    uint32_t width = outlook->scatter.heights.width;
    int reach = outlook->scatter.reach;
    for (int i = 0; i < 4; i++)
        if (!(gm_mask_run(i < 2 ? outlook->south : outlook->north, width, i % 2 ? col : col - reach, row)
              << (63 - reach)))
            return gm_null();
    gm_surface surface = gm_surface_at(&outlook->scatter, col, row);
    return surface.is_amid ? surface.z : gm_null();
}

/* Lines along the lattice miss most points of a thin survey, so cells amid such points are filled from all
 * sides. */
typedef struct {
    gm_outlook seen;
    double *filled;
} gm_fill_amid_args;

GM_INLINE void gm_fill_amid(const gm_fill_amid_args *args, uint32_t col, uint32_t row)
{
    uint32_t width = args->seen.scatter.heights.width;
    double z = gm_mask_has(args->seen.scatter.mask, width, col, row) ? gm_null()
                                                                     : gm_height_amid(&args->seen, col, row);
    if (!gm_is_null(z))
        args->filled[(size_t)row * width + col] = gm_tidy(z);
}
