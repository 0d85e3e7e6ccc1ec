/* grid/output/decimal.h: prints a number as printf's %.*f does, less trailing zeros and the sign of zero. */
#pragma once

#include "base/portable.h"

enum { GM_MAX_DECIMALS = 9, GM_NUMBER_ROOM = 28 };

/* A finite number rounded for printing: -whole.fraction, times ten to the exponent. */
typedef struct {
    uint64_t whole;
    uint32_t fraction;
    uint32_t whole_digits, fraction_digits, exponent;
    bool negative;
} gm_decimal;

GM_INLINE uint32_t gm_digit_count(uint64_t number)
{
    uint32_t digits = 1;
    for (uint64_t next = 10; number >= next; next *= 10)
        digits++;
    return digits;
}

/* Rounds `part`, from 0 up to 1, to units of 1 / unit. A true tie goes to the even neighbour. */
GM_INLINE uint32_t gm_round_part(double part, uint32_t unit, uint64_t whole)
{
    double scaled = part * unit;
    uint32_t units = (uint32_t)scaled;
    double rest = scaled - units;
    if (rest != 0.5)
        return units + (rest > 0.5);
    /* The product may have been rounded onto the tie; what it lost decides. */
    double lost = fma(part, (double)unit, -scaled);
    return units + (lost > 0 || (lost == 0 && ((unit > 1 ? units : whole) & 1)));
}

GM_INLINE gm_decimal gm_decimal_of(double value, uint32_t decimals)
{
    gm_decimal number;
    memset(&number, 0, sizeof number);
    double size = GM_MIN(fabs(value), 0x1p1023);
    if (size >= 1e18) {
        while (size >= 1e15) {
            size /= 10;
            number.exponent++;
        }
        decimals = 0;
    }
    number.whole = (uint64_t)(int64_t)size;
    double part = size - (double)(int64_t)size;
    if (part > 0) {
        uint32_t unit = 1;
        for (uint32_t i = 0; i < decimals; i++)
            unit *= 10;
        number.fraction = gm_round_part(part, unit, number.whole);
        if (number.fraction == unit) {
            number.fraction = 0;
            number.whole++;
        }
        for (; number.fraction && number.fraction % 10 == 0; decimals--)
            number.fraction /= 10;
        number.fraction_digits = decimals;
    }
    number.whole_digits = gm_digit_count(number.whole);
    number.negative = value < 0 && (number.whole || number.fraction);
    return number;
}

GM_INLINE uint32_t gm_decimal_length(const gm_decimal *number)
{
    return number->negative + number->whole_digits + (number->fraction ? 1 + number->fraction_digits : 0) +
           (number->exponent ? 1 + gm_digit_count(number->exponent) : 0);
}

GM_INLINE char *gm_put_digits(char *to, uint64_t number, uint32_t digits)
{
    uint32_t left = digits;
    for (; number > UINT32_MAX; number /= 10)
        to[--left] = (char)('0' + number % 10);
    for (uint32_t narrow = (uint32_t)number; left; narrow /= 10)
        to[--left] = (char)('0' + narrow % 10);
    return to + digits;
}

/* Returns the end, and writes no terminator. */
GM_INLINE char *gm_put_decimal(char *to, const gm_decimal *number)
{
    if (number->negative)
        *to++ = '-';
    to = gm_put_digits(to, number->whole, number->whole_digits);
    if (number->fraction) {
        *to++ = '.';
        to = gm_put_digits(to, number->fraction, number->fraction_digits);
    }
    if (number->exponent) {
        *to++ = 'e';
        to = gm_put_digits(to, number->exponent, gm_digit_count(number->exponent));
    }
    return to;
}
