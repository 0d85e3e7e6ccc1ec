/* grid/terrain/elementary.h: atan and exp from operations that round alike everywhere, as libraries' do not.
 */
#pragma once

#include "base/portable.h"

#define GM_SQRT2 1.4142135623730951

/* In degrees, for 0 <= x < 1e150. */
GM_INLINE double gm_atan_degrees(double x)
{
    /* Each pass halves the angle, which leaves it small enough for eight terms of the series. */
    for (int i = 0; i < 4; i++)
        x = x / (1 + sqrt(1 + x * x));
    double sum = 0;
    for (int odd = 15; odd > 0; odd -= 2)
        sum = 1.0 / odd - x * x * sum;
    return x * sum * (16 * 57.295779513082323);
}

/* e to the -x, for 0 <= x <= 8. */
GM_INLINE double gm_decay(double x)
{
    /* The series in pairs of terms, which a processor works on side by side. */
    double a = x * (-1.0 / 256), b = a * a;
    double sum = (1 + a) + b * (1.0 / 2 + a * (1.0 / 6)) +
                 b * b * ((1.0 / 24 + a * (1.0 / 120)) + b * (1.0 / 720 + a * (1.0 / 5040)));
    for (int i = 0; i < 8; i++)
        sum *= sum;
    return sum;
}

/* These give `known` if the other is null. */

GM_INLINE double gm_greater(double known, double other)
{
    return other > known ? other : known;
}

GM_INLINE double gm_lesser(double known, double other)
{
    return other < known ? other : known;
}

/* For what goes into an answer: a computed NaN becomes null, and -0 becomes 0. */
GM_INLINE double gm_tidy(double value)
{
    return gm_is_null(value) ? gm_null() : value + 0.0;
}
