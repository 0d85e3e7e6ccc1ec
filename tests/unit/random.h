/* tests/unit/random.h: seeded numbers for property tests. */
#pragma once

#include "base/portable.h"

GM_INLINE uint64_t random_bits(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

GM_INLINE double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * ((double)(random_bits(state) >> 11) * 0x1p-53);
}
