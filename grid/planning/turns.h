/* grid/planning/turns.h: headings, from operations that round alike everywhere, as libraries' sines do not.
 */
#pragma once

#include "base/portable.h"

#define GM_PI 3.141592653589793

/* The same heading, from -pi to pi. */
GM_INLINE double gm_wrap_angle(double angle)
{
    return angle - rint(angle * (0.5 / GM_PI)) * (2 * GM_PI);
}

typedef struct {
    double cos, sin;
} gm_heading;

GM_INLINE gm_heading gm_heading_of(double yaw)
{
    /* Six terms of each series are enough for an eighth of the angle, which is then doubled three times. */
    double x = gm_wrap_angle(yaw) / 8, s = x * x;
    gm_heading heading = {
        1 - s * (1.0 / 2 - s * (1.0 / 24 - s * (1.0 / 720 - s * (1.0 / 40320 - s * (1.0 / 3628800))))),
        x * (1 -
             s * (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880 - s * (1.0 / 39916800))))))};
    for (int i = 0; i < 3; i++) {
        double sine = heading.sin;
        heading.sin = 2 * sine * heading.cos;
        heading.cos = 1 - 2 * sine * sine;
    }
    return heading;
}
