/* grid/sensors/timing.h: finds a sweep's span of time, and when in it the sensor looked each way. */
#pragma once

#include "grid/sensors/point.h"

enum { GM_SECTORS = 64, GM_TIMES_A_PLACE = 8 };

/* Keys of the times in each sector around the sensor. The last is for points that have no direction. */
typedef struct {
    uint64_t first[GM_SECTORS + 1], last[GM_SECTORS + 1];
    uint8_t is_padded; /* Some points have no return and a time of 0, and are left out of those. */
} gm_sector_times;

typedef struct {
    gm_layout layout;
    gm_rules rules;
    const uint8_t *records;
    size_t count;
    gm_sector_times *times;
} gm_time_sectors_args;

GM_INLINE void gm_note_times(gm_sector_times *times, int sector, uint64_t first, uint64_t last)
{
    gm_raise_word(&times->first[sector], first);
    gm_raise_word(&times->last[sector], last);
}

/* A place takes several points, as neighbours mostly share a sector. */
GM_INLINE void gm_time_sectors(const gm_time_sectors_args *args, uint32_t place, GM_UNUSED uint32_t unused)
{
    const double(*pose)[4] = args->rules.pose;
    size_t start = (size_t)place * GM_TIMES_A_PLACE;
    uint64_t first = 0, last = 0;
    int held = 0;
    for (size_t i = start; i < GM_MIN(start + GM_TIMES_A_PLACE, args->count); i++) {
        const uint8_t *record = args->records + i * args->layout.stride;
        double at[3], time = gm_read_time(&args->layout, record);
        gm_read_position(&args->layout, record, i, at);
        bool is_return = gm_is_finite(at[0], at[1], at[2]) && !gm_is_origin(at[0], at[1], at[2]);
        if (!is_return && time == 0)
            gm_raise_flag(&args->times->is_padded);
        if (!(fabs(time) < HUGE_VAL) || (!is_return && time == 0))
            continue;
        double col = gm_image_col(pose[0][0] * at[0] + pose[0][1] * at[1] + pose[0][2] * at[2],
                                  pose[1][0] * at[0] + pose[1][1] * at[1] + pose[1][2] * at[2]);
        int sector = col >= 0 && col < GM_IMAGE_COLS ? (int)col / (GM_IMAGE_COLS / GM_SECTORS) : GM_SECTORS;
        if (sector != held) {
            gm_note_times(args->times, held, first, last);
            first = last = 0, held = sector;
        }
        first = gm_greater_word(first, ~gm_key_of(time));
        last = gm_greater_word(last, gm_key_of(time));
    }
    gm_note_times(args->times, held, first, last);
}

typedef struct {
    const gm_sector_times *times;
    double span[2];
    bool has_span;
    bool spans_nanoseconds; /* Since the whole second before the first point. */
    gm_timing *timing;
} gm_time_columns_args;

/* A sensor that does not spin looks everywhere all the time, which comes out as the middle of the sweep. */
GM_INLINE double gm_sector_lead(const gm_sector_times *times, int sector, double start, double rate)
{
    sector &= GM_SECTORS - 1;
    double time = gm_from_key(~times->first[sector]) / 2 + gm_from_key(times->last[sector]) / 2;
    double lead = (time - start) * rate - 0.5;
    return times->last[sector] && fabs(lead) <= 1.5 ? lead : 0;
}

GM_INLINE void gm_time_columns(const gm_time_columns_args *args, uint32_t col, GM_UNUSED uint32_t unused)
{
    uint64_t first = 0, last = 0;
    for (int sector = 0; sector <= GM_SECTORS; sector++) {
        first = gm_greater_word(first, args->times->first[sector]);
        last = gm_greater_word(last, args->times->last[sector]);
    }
    /* Padding's time of 0 is part of the sweep if the others lie near it, but not if they count from 1970. */
    double least = gm_from_key(~first), most = gm_from_key(last);
    if (args->times->is_padded && 2 * least <= most && least > 0)
        first = ~gm_key_of(0);
    if (args->times->is_padded && 2 * most >= least && most < 0)
        last = gm_key_of(0);
    double second = args->spans_nanoseconds ? floor(gm_from_key(~first) / 1e9) * 1e9 : 0;
    double start = args->has_span ? second + args->span[0] : gm_from_key(~first);
    double end = args->has_span ? second + args->span[1] : gm_from_key(last),
           rate = end > start ? 1 / (end - start) : 0;
    double place = (col + 0.5) * GM_SECTORS / GM_IMAGE_COLS - 0.5, before = floor(place);
    double one = gm_sector_lead(args->times, (int)before, start, rate);
    double next = gm_sector_lead(args->times, (int)before + 1, start, rate);
    args->timing->lead[col] = rate > 0 ? (float)(one + (next - one) * (place - before)) : -0.5F;
    if (col == 0)
        args->timing->start = start, args->timing->rate = rate;
}
