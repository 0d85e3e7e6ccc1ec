/* A field's high bytes change little from point to point, so bytes that lie whole records apart agree far
 * more often than others do. */
#include "proto/in/period.h"

enum { LEAST_BYTES = 2048, SHORTEST = 12, LONGEST = 64, MULTIPLES = 5, BLOCK = 240, SAMPLE = 4096 };

/* Shuffled points agree little at any lag, so there a smaller lead is clear. */
static double clearly_above(double share)
{
    return share + fmin(0.08, 0.02 + share / 2);
}

static double agreement(gm_cursor bytes, size_t lag)
{
    size_t same = 0, compared = 0;
    for (; compared + BLOCK + lag <= gm_left(&bytes); compared += BLOCK) {
        uint8_t in_block = 0; /* Counting in bytes lets the loop take a whole vector a step. */
        for (size_t i = compared; i < compared + BLOCK; i++)
            in_block += bytes.at[i] == bytes.at[i + lag];
        same += in_block;
    }
    return compared ? (double)same / (double)compared : 1;
}

/* One lag can agree by chance, so the period's worst multiple must beat the stride's best. */
static bool beats(gm_cursor bytes, size_t period, size_t stride)
{
    double worst = 1, best = 0;
    for (size_t k = 1; k <= MULTIPLES; k++) {
        if (k * period % stride)
            worst = fmin(worst, agreement(bytes, k * period));
        if (k * stride % period)
            best = fmax(best, agreement(bytes, k * stride));
    }
    return worst > clearly_above(best);
}

uint32_t gm_other_period(gm_cursor bytes, uint32_t stride)
{
    if (gm_left(&bytes) < LEAST_BYTES)
        return 0;
    /* Nearly every layout is right, and a sample is enough to rule out most periods. */
    gm_cursor sample = gm_span(bytes.at, bytes.at + GM_MIN(gm_left(&bytes), (size_t)SAMPLE));
    double in_sample = agreement(sample, stride);
    uint32_t found = 0;
    double to_beat = clearly_above(agreement(bytes, stride));
    for (uint32_t period = SHORTEST; period <= LONGEST; period += 2) {
        /* Right layouts also repeat at multiples and at parts of their stride. */
        if (period % stride == 0 || stride % period == 0 || (found && period % found == 0) ||
            agreement(sample, period) < in_sample)
            continue;
        double share = agreement(bytes, period);
        if (share > to_beat && beats(bytes, period, stride)) {
            found = period;
            to_beat = share;
        }
    }
    return found;
}
