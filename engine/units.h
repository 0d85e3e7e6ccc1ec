/* engine/units.h: the lengths of the units that points are in. */
#pragma once

#include "base/portable.h"

#define GM_FOOT 0.3048
#define GM_US_FOOT (1200.0 / 3937)

/* In metres. 0 where nothing says. */
typedef struct {
    double across, up;
} gm_units;

/* From a tenth of a millimetre to past a mile, which keeps all arithmetic on heights in range. */
static inline bool gm_is_unit(double length)
{
    return length >= 1e-4 && length <= 2000;
}

/* Heights are in the unit of x and y unless something says otherwise, and that is the metre. */
static inline gm_units gm_units_or_metres(gm_units units)
{
    double across = units.across != 0 ? units.across : 1;
    return (gm_units){across, units.up != 0 ? units.up : across};
}

static inline bool gm_are_metres(gm_units units)
{
    units = gm_units_or_metres(units);
    return units.across == 1 && units.up == 1;
}
