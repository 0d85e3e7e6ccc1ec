/* The operations on a range image. Most of its rows are empty, and its columns lie far apart in memory. */
#include "cpu/loops.h"
#include "grid/sensors/fans.h"

enum { COLS_AT_ONCE = 64, ROWS_AT_ONCE = 8 };

GM_INLINE bool is_blank(const uint64_t *pixels, size_t count)
{
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= pixels[i];
    return !any;
}

GM_INLINE void fan_body(void *context, size_t part)
{
    const gm_fan_rays_args *args = ((const cpu_op_run *)context)->arguments;
    size_t west = part * COLS_AT_ONCE;
    uint16_t rows[GM_IMAGE_ROWS], count = 0;
    for (int row = GM_IMAGE_ROWS - 1; row >= 0; row--) {
        rows[count] = (uint16_t)row;
        count += !is_blank(&args->image->pixels[(size_t)row * GM_IMAGE_STRIDE + west], COLS_AT_ONCE);
    }
    for (size_t col = west; col < west + COLS_AT_ONCE; col++) {
        gm_ray rays[GM_IMAGE_ROWS];
        uint32_t first = GM_IMAGE_ROWS;
        for (size_t i = 0; i < count; i++) {
            uint64_t key = args->image->pixels[(size_t)rows[i] * GM_IMAGE_STRIDE + col];
            rays[first - 1] = gm_ray_of(key);
            first -= key != 0;
        }
        gm_fan_column(args, (int)col, rays, first);
    }
}
CPU_LOOP(fan_rays, fan_body, COLS_AT_ONCE)

static float ways[2 * (GM_IMAGE_COLS + 1)];

__attribute__((constructor)) static void list_ways(void)
{
    for (uint32_t col = 0; col <= GM_IMAGE_COLS; col++)
        gm_image_way(col, &ways[2 * (size_t)col]);
}

GM_INLINE void judge_body(void *context, size_t part)
{
    const gm_judge_returns_args args =
        *(const gm_judge_returns_args *)((const cpu_op_run *)context)->arguments;
    for (uint32_t row = (uint32_t)part * ROWS_AT_ONCE; row < (part + 1) * ROWS_AT_ONCE; row++) {
        const uint64_t *pixels = &args.image->pixels[(size_t)row * GM_IMAGE_STRIDE];
        if (is_blank(pixels, GM_IMAGE_COLS))
            continue;
        uint16_t cols[GM_IMAGE_COLS], count = 0;
        for (uint32_t col = 0; col < GM_IMAGE_COLS; col++) {
            cols[count] = (uint16_t)col;
            count += gm_judge_returns_sift(&args, col, row);
        }
        for (size_t i = 0; i < count; i++)
            gm_judge_return(&args, cols[i], row, ways);
    }
}
CPU_LOOP(judge_returns, judge_body, (size_t)ROWS_AT_ONCE *GM_IMAGE_COLS)
