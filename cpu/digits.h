/* cpu/digits.h: prints everyday JSON numbers as grid/number.h does, eight digits at a time and with no
 * branch. */
#pragma once

#include "grid/number.h"

enum { DIGITS_RUN = 64, DIGITS_SLACK = 16 };

#define DIGIT_ZEROS 0x3030303030303030U

/* The digits of a number below 10^8, a byte each, the first in the lowest. */
GM_INLINE uint64_t spread_digits(uint32_t number)
{
    uint32_t upper = (uint32_t)((uint64_t)number * 109951163 >> 40),
             halves[2] = {upper, number - upper * 10000};
    for (int i = 0; i < 2; i++) {
        uint32_t hundreds = halves[i] * 5243 >> 19, pairs = hundreds | (halves[i] - hundreds * 100) << 16;
        uint32_t tens = pairs * 103 >> 10 & 0xf000f;
        halves[i] = tens | (pairs - tens * 10) << 8;
    }
    return halves[0] | (uint64_t)halves[1] << 32;
}

typedef struct {
    _Alignas(64) uint64_t heads[DIGITS_RUN]; /* Seven whole digits and the point, each less its zero. */
    uint64_t tails[DIGITS_RUN];
    uint32_t negative[DIGITS_RUN];
} digit_run;

/* Fails if any number is too large, or on a tie. */
GM_INLINE bool split_numbers(const double *values, size_t count, uint32_t decimals, digit_run *restrict run)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t null_head = (0x6c6c756eU ^ 0x30303030U) * (1ULL << 24);
    uint32_t unit = powers[decimals], filler = powers[8 - decimals];
    int32_t unusual = 0;
    for (size_t i = 0; i < count; i++) {
        double size = fabs(values[i]);
        unusual |= size >= 9999999;
        size = size < 9999999 ? size : 0;
        int32_t whole = (int32_t)size;
        double scaled = (size - whole) * unit;
        int32_t fraction = (int32_t)scaled;
        double rest = scaled - fraction;
        unusual |= rest == 0.5;
        fraction += rest > 0.5;
        whole += fraction == (int32_t)unit;
        fraction = fraction == (int32_t)unit ? 0 : fraction;
        run->negative[i] = (values[i] < 0) & ((whole | fraction) != 0);
        run->heads[i] = spread_digits((uint32_t)whole * 10) | (gm_is_null(values[i]) ? null_head : 0);
        run->tails[i] = spread_digits((uint32_t)fraction * filler);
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
