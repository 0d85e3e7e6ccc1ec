/* grid/sensors/motion.h: a sensor that moves while it sweeps. It goes along a line and turns about one axis,
 * both at a steady rate. */
#pragma once

#include "grid/sensors/range_image.h"

/* What the times of a scan's points show. */
typedef struct {
    double start, rate;        /* A time less `start`, times `rate`, is its share of the sweep. */
    float lead[GM_IMAGE_COLS]; /* The share at which the sensor looked each way, less a half. */
} gm_timing;

/* From the sweep's start to its end, in the map's frame. */
typedef struct {
    double axis[3], angle; /* In radians, below pi. */
    double travel[3];
    const gm_timing *timing; /* In backend memory; NULL for a sensor that stands still. */
} gm_motion;

/* Null for a time that is more than a sweep before or after it, as is one in another unit. */
GM_INLINE double gm_share_of_sweep(const gm_timing *timing, double time)
{
    double share = (time - timing->start) * timing->rate;
    return share >= -1 && share <= 2 ? share : gm_null();
}

/* The sine, and 1 less the cosine, of an angle up to 2 pi. Libraries' do not round alike everywhere. */
GM_INLINE void gm_sine_and_versine(double angle, double *sine, double *versine)
{
    double x = angle / 16, q = x * x;
    double s = x * (1 + q * (-1.0 / 6 + q * (1.0 / 120 + q * (-1.0 / 5040 + q * (1.0 / 362880)))));
    double v = q * (0.5 + q * (-1.0 / 24 + q * (1.0 / 720 + q * (-1.0 / 40320 + q * (1.0 / 3628800)))));
    GM_UNROLL(4)
    for (int doubling = 0; doubling < 4; doubling++) {
        double half = s;
        s = 2 * half * (1 - v);
        v = 2 * half * half;
    }
    *sine = s, *versine = v;
}

/* What turning about a unit axis adds to a vector. */
GM_INLINE void gm_turn_by(const double axis[3], double angle, const double arm[3], double more[3])
{
    double sine, versine, along = axis[0] * arm[0] + axis[1] * arm[1] + axis[2] * arm[2];
    gm_sine_and_versine(angle, &sine, &versine);
    GM_UNROLL(3)
    for (int i = 0; i < 3; i++) {
        double across = axis[(i + 1) % 3] * arm[(i + 2) % 3] - axis[(i + 2) % 3] * arm[(i + 1) % 3];
        more[i] = sine * across + versine * (axis[i] * along - arm[i]);
    }
}

/* Where rays leave from, in the map's frame. */
typedef struct {
    double middle[3], travel[3]; /* The sensor's own. */
    const gm_timing *timing;     /* NULL if all leave from the middle. */
} gm_track;

GM_INLINE void gm_eye_of_column(const gm_track *track, int col, double eye[3])
{
    for (int i = 0; i < 3; i++)
        eye[i] = track->timing
                     ? track->middle[i] + track->timing->lead[col & (GM_IMAGE_COLS - 1)] * track->travel[i]
                     : track->middle[i];
}

/* Where the sensor was when it looked at x,y. The way there depends on that, so it takes two rounds. */
GM_INLINE void gm_eye_towards(const gm_track *track, double x, double y, double eye[3])
{
    memcpy(eye, track->middle, sizeof track->middle);
    for (int round = 0; track->timing && round < 2; round++) {
        double col = gm_image_col(x - eye[0], y - eye[1]);
        if (col >= 0 && col <= GM_IMAGE_COLS)
            gm_eye_of_column(track, (int)col, eye);
    }
}
