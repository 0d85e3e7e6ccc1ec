/* The operations on points, a block at a time so that placing them vectorises. */
#include "cpu/locating.h"
#include "cpu/loops.h"
#include "grid/fusion/residuals.h"
#include "grid/sensors/survey.h"

enum { GRAIN = 16 * BLOCK };

/* Leaves the points as seen from the sensor, where it was at the time. */
GM_INLINE void look_from_eyes(const gm_track *track, size_t count, point_block *restrict block)
{
    for (size_t i = 0; track->timing && i < count; i++) {
        double eye[3];
        gm_eye_towards(track, block->x[i], block->y[i], eye);
        block->x[i] -= eye[0], block->y[i] -= eye[1], block->z[i] -= eye[2];
    }
    for (size_t i = 0; !track->timing && i < count; i++)
        block->x[i] -= track->middle[0], block->y[i] -= track->middle[1], block->z[i] -= track->middle[2];
}

GM_INLINE void draw_rays(const gm_survey_points_args *args, const uint8_t *records, size_t count,
                         point_block *restrict block)
{
    int32_t pixels[BLOCK];
    float steps[BLOCK];
    uint64_t keys[BLOCK];
    look_from_eyes(&args->track, count, block);
    for (size_t i = 0; i < count; i++) {
        gm_drawn_ray ray = gm_draw_ray((float)block->x[i], (float)block->y[i], (float)block->z[i]);
        pixels[i] = block->dropped[i] & EXCLUDED ? -1 : ray.pixel;
        steps[i] = ray.steps;
        keys[i] = ray.key;
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&args->image->pixels[GM_MAX(pixels[GM_MIN(i + 16, count - 1)], 0)], 1);
        if (pixels[i] < 0 || gm_is_saturated(&args->layout, records + i * args->layout.stride))
            continue;
        /* Of neighbours in one pixel only the nearest is written, as each write locks the bus. */
        if (i + 1 < count && pixels[i + 1] == pixels[i] && !gm_is_image(&args->layout)) {
            keys[i + 1] = gm_greater_word(keys[i + 1], keys[i]);
            steps[i + 1] = GM_MAX(steps[i + 1], steps[i]);
            continue;
        }
        gm_range_image_add(args->image, (gm_drawn_ray){pixels[i], steps[i], keys[i]});
    }
}

GM_INLINE void survey_body(void *context, size_t part)
{
    const cpu_op_run *run = context;
    const gm_survey_points_args args = *(const gm_survey_points_args *)run->arguments;
    size_t end = GM_MIN((part + 1) * GRAIN, run->places);
    for (size_t first = part * GRAIN; first < end; first += BLOCK) {
        size_t count = GM_MIN((size_t)BLOCK, end - first);
        const uint8_t *records = args.records + first * args.layout.stride;
        point_block block;
        double values[BLOCK];
        int32_t places[BLOCK];
        cpu_place_block(&args.layout, &args.rules, &args.grid, records, first, count, &block, places, values);
        /* The new ones are listed first, as a branch on each could not be foreseen. */
        size_t fresh = 0;
        for (size_t i = 0; i < count; i++) {
            int32_t place = places[fresh] = places[i];
            fresh += (place >= 0) & !__atomic_load_n(&args.slots[GM_MAX(place, 0)], __ATOMIC_RELAXED) &
                     (place != places[fresh - (fresh > 0)] || !fresh);
        }
        for (size_t i = 0; i < fresh; i++)
            gm_reach_cell(&args, places[i]);
        if (args.image)
            draw_rays(&args, records, count, &block);
    }
}
CPU_LOOP(survey_points, survey_body, GRAIN)

/* Most points lie in a cell that ranks too low for a closer look. */
GM_INLINE void pick_body(void *context, size_t part)
{
    const cpu_op_run *run = context;
    gm_pick_residuals_args args = *(const gm_pick_residuals_args *)run->arguments;
    args.layout.fields[GM_VALUE].type = GM_ABSENT; /* The fit is of heights alone. */
    size_t end = GM_MIN((part + 1) * GRAIN, run->places);
    for (size_t first = part * GRAIN; first < end; first += BLOCK) {
        size_t count = GM_MIN((size_t)BLOCK, end - first);
        point_block block;
        double values[BLOCK];
        int32_t places[BLOCK];
        cpu_place_block(&args.layout, &args.rules, &args.map.grid, args.records + first * args.layout.stride,
                        first, count, &block, places, values);
        for (size_t i = 0; i < count; i++) {
            uint64_t hash = gm_hash_of_cell(places[i]);
            if (places[i] >= 0 && gm_may_be_picked(args.residuals, hash, gm_rank_of_cell(hash) << 52, 52))
                gm_pick_residuals(&args, (uint32_t)(first + i), 0);
        }
    }
}
CPU_LOOP(pick_residuals, pick_body, GRAIN)
