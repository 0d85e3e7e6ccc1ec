/* tests/unit/printf_reference.h: how a number should print, by the C library's exact arithmetic. */
#pragma once

#include <stdio.h>

#include "base/portable.h"

GM_INLINE void print_by_printf(double value, int decimals, char text[64])
{
    int length = snprintf(text, 64, "%.*f", decimals, value);
    while (decimals && text[length - 1] == '0')
        text[--length] = 0;
    if (text[length - 1] == '.')
        text[length - 1] = 0;
    if (strcmp(text, "-0") == 0)
        memcpy(text, "0", 2);
}
