/* cpu/digits.h: prints everyday JSON numbers as grid/number.h does, eight digits at a time and with no
 * branch. */
#pragma once

#include "cpu/narrow.h"
#include "grid/number.h"

enum { DIGITS_RUN = 64, DIGITS_SLACK = 16 };

#define DIGIT_ZEROS 0x3030303030303030U

GM_INLINE double nearest_whole(double number)
{
    return number + 0x1.8p52 - 0x1.8p52;
}

typedef struct {
    _Alignas(64) uint64_t heads[DIGITS_RUN]; /* Seven whole digits and the point, each less its zero. */
    uint64_t tails[DIGITS_RUN];
    uint64_t negative[DIGITS_RUN];
} digit_run;

/* The digits of a whole number below 10^8, a byte each, the first in the lowest. Each step halves every group
 * of digits at once, dividing by a product and a shift. */
GM_INLINE uint64_t spread_digits(double number)
{
    double upper = nearest_whole((number - 4999.5) * 1e-4);
    uint64_t fours = (uint64_t)gm_round_small(upper) | (uint64_t)gm_round_small(number - upper * 1e4) << 32;
    uint64_t hundreds = fours * 5243 >> 19 & 0x7f0000007fU, twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0xf000f000f000fU;
    return tens | (twos - tens * 10) << 8;
}

/* Fails if any number is too large, or on a tie. All lanes are 64 bits wide, and all steps exact. */
GM_INLINE bool split_numbers(const double *values, size_t count, uint32_t decimals, digit_run *restrict run)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    const uint64_t null_head = (0x6c6c756eU ^ 0x30303030U) * (1ULL << 24);
    double unit = powers[decimals], filler = powers[8 - decimals];
    int64_t unusual = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        uint64_t null = -(uint64_t)gm_is_null(value);
        double size = gm_double_of(gm_bits_of(fabs(value)) & ~null), whole = floor(size);
        double scaled = (size - whole) * unit, fraction = nearest_whole(scaled);
        unusual |= (size >= 9999999) | (fabs(scaled - fraction) == 0.5);
        whole += fraction == unit ? 1 : 0;
        fraction = fraction == unit ? 0 : fraction;
        run->negative[i] = (value < 0) & (whole + fraction > 0);
        run->heads[i] = spread_digits(whole * 10) | (null & null_head);
        run->tails[i] = spread_digits(fraction * filler);
    }
    return !unusual;
}

GM_INLINE bool all_null(const double *values, size_t count)
{
    int64_t known = 0;
    for (size_t i = 0; i < count; i++)
        known |= !gm_is_null(values[i]);
    return !known;
}

/* Puts a comma after each of up to DIGITS_RUN numbers, and may write DIGITS_SLACK bytes more.
 * Returns the end, or NULL if they need the general way. */
GM_INLINE char *put_numbers(char *to, const double *values, size_t count, uint32_t decimals)
{
    if (all_null(values, count)) {
        for (size_t i = 0; i < count; i += 3)
            memcpy(to + 5 * i, "null,null,null,", 16);
        return to + 5 * count;
    }
    digit_run run;
    if (decimals > 8 || !split_numbers(values, count, decimals, &run))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        unsigned zeros = (unsigned)__builtin_ctzll(run.heads[i] | 1ULL << 48) & 56;
        uint64_t head = (run.heads[i] ^ DIGIT_ZEROS ^ (uint64_t)('0' ^ '.') << 56) >> zeros;
        uint64_t tail = run.tails[i] ^ DIGIT_ZEROS;
        /* No digit reaches its byte's top bit, so the shift loses none. An empty tail takes the point back.
         */
        unsigned top = 63 - (unsigned)__builtin_clzll(run.tails[i] << 1 | 1),
                 kept = (top + 7) / 8 + (top != 0);
        *to = '-';
        to += run.negative[i];
        memcpy(to, &head, 8);
        to += 7 - zeros / 8;
        memcpy(to + 1, &tail, 8);
        to += kept;
        *to++ = ',';
    }
    return to;
}
