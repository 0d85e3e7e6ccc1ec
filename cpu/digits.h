/* cpu/digits.h: prints everyday JSON numbers as grid/output/decimal.h does, eight digits at a time.
 * Most cells of a map are empty, so their blanks (null, or a count's 0) are set aside first. */
#pragma once

#include "cpu/narrow.h"
#include "grid/output/decimal.h"

enum { DIGITS_RUN = 128, DIGITS_LANES = 8, DIGITS_SLACK = 48 };

#define DIGIT_ZEROS 0x3030303030303030U

GM_INLINE double nearest_whole(double number)
{
    return number + 0x1.8p52 - 0x1.8p52;
}

/* Numbers of eight digits. Each step halves every group of digits, until a digit has a byte. */
typedef union {
    _Alignas(64) uint64_t eights[DIGITS_RUN];
    uint32_t fours[2 * DIGITS_RUN];
    uint16_t twos[4 * DIGITS_RUN];
} digit_groups;

typedef struct {
    digit_groups heads; /* Seven whole digits and the point, each less its zero. */
    digit_groups tails;
    uint64_t negative[DIGITS_RUN];
    double values[DIGITS_RUN + DIGITS_LANES];
    uint32_t places[DIGITS_RUN]; /* Of the values, among the blanks. */
} digit_run;

/* Of a whole number below 10^8, the first in the lower half. */
GM_INLINE uint64_t into_fours(double number)
{
    double upper = nearest_whole((number - 4999.5) * 1e-4);
    return (uint64_t)gm_round_small(upper) | (uint64_t)gm_round_small(number - upper * 1e4) << 32;
}

/* Divides by a product and a shift. */
GM_INLINE void fours_into_digits(digit_groups *groups, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++) {
        uint32_t hundreds = groups->fours[i] * 5243 >> 19;
        groups->fours[i] = hundreds | (groups->fours[i] - hundreds * 100) << 16;
    }
    for (size_t i = 0; i < 4 * count; i++) {
        uint16_t tens = (uint16_t)(groups->twos[i] * 103) >> 10;
        groups->twos[i] = (uint16_t)(tens | (groups->twos[i] - tens * 10) << 8);
    }
}

/* Fails if any number is too large, or on a tie. All steps are exact. */
GM_INLINE bool split_numbers(digit_run *run, size_t count, uint32_t decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    double unit = powers[decimals], filler = powers[8 - decimals];
    memset(&run->values[count], 0, DIGITS_LANES * sizeof(double));
    count = gm_divide_up(count, DIGITS_LANES) * DIGITS_LANES;
    int64_t unusual = 0;
    for (size_t i = 0; i < count; i++) {
        double value = run->values[i], size = fabs(value), whole = floor(size);
        double scaled = (size - whole) * unit, fraction = nearest_whole(scaled);
        unusual |= (size >= 9999999) | (fabs(scaled - fraction) == 0.5);
        whole += fraction == unit ? 1 : 0;
        fraction = fraction == unit ? 0 : fraction;
        run->negative[i] = (value < 0) & (whole + fraction > 0);
        run->heads.eights[i] = into_fours(whole * 10);
        run->tails.eights[i] = into_fours(fraction * filler);
    }
    if (unusual)
        return false;
    fours_into_digits(&run->heads, count);
    if (decimals)
        fours_into_digits(&run->tails, count);
    return true;
}

GM_INLINE char *put_digits(char *to, const digit_run *run, size_t i)
{
    unsigned zeros = (unsigned)__builtin_ctzll(run->heads.eights[i] | 1ULL << 48) & 56;
    uint64_t head = (run->heads.eights[i] ^ DIGIT_ZEROS ^ (uint64_t)('0' ^ '.') << 56) >> zeros;
    uint64_t tail = run->tails.eights[i] ^ DIGIT_ZEROS;
    /* No digit reaches its byte's top bit, so the shift loses none. An empty tail takes the point back. */
    unsigned top = 63 - (unsigned)__builtin_clzll(run->tails.eights[i] << 1 | 1),
             kept = (top + 7) / 8 + (top != 0);
    *to = '-';
    to += run->negative[i];
    memcpy(to, &head, 8);
    to += 7 - zeros / 8;
    memcpy(to + 1, &tail, 8);
    to += kept;
    *to = ',';
    return to + 1;
}

/* Writes 40 bytes even for none, which is cheaper than a branch that cannot be foreseen. */
GM_INLINE char *put_blanks(char *to, size_t count, bool nulls)
{
    const char *text =
        nulls ? "null,null,null,null,null,null,null,null," : "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,";
    size_t size = count * (nulls ? 5 : 2), done = 0;
    do
        memcpy(to + done, text, 40);
    while ((done += 40) < size);
    return to + size;
}

GM_INLINE char *put_among_blanks(char *to, const double *values, size_t count, uint32_t decimals, bool nulls)
{
    digit_run run;
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++) {
        run.values[numbers] = values[i];
        run.places[numbers] = (uint32_t)i;
        numbers += nulls ? !gm_is_null(values[i]) : gm_bits_of(values[i]) != 0;
    }
    if (!split_numbers(&run, numbers, decimals))
        return NULL;
    size_t next = 0;
    for (size_t i = 0; i < numbers; next = run.places[i++] + 1)
        to = put_digits(put_blanks(to, run.places[i] - next, nulls), &run, i);
    return put_blanks(to, count - next, nulls);
}

/* Puts a comma after each of up to DIGITS_RUN numbers, and may write DIGITS_SLACK bytes more.
 * Returns the end, or NULL if they need the general way. */
GM_INLINE char *put_numbers(char *to, const double *values, size_t count, uint32_t decimals)
{
    size_t nulls = 0, zeros = 0;
    for (size_t i = 0; i < count; i++) {
        nulls += gm_is_null(values[i]);
        zeros += values[i] == 0;
    }
    if (nulls == count || zeros == count)
        return put_blanks(to, count, nulls);
    if (decimals > 8)
        return NULL;
    if (nulls)
        return put_among_blanks(to, values, count, decimals, true);
    if (zeros > count / 8)
        return put_among_blanks(to, values, count, decimals, false);
    digit_run run;
    memcpy(run.values, values, count * sizeof *values);
    if (!split_numbers(&run, count, decimals))
        return NULL;
    for (size_t i = 0; i < count; i++)
        to = put_digits(to, &run, i);
    return to;
}
