#include "proto/in/number.h"

#include <fast_float/fast_float.h>

__attribute__((flatten)) const uint8_t *gm_scan_number(const uint8_t *at, const uint8_t *end, char mark,
                                                       double *number)
{
    if (end - at > 1 && at[0] == '+' && at[1] != '-')
        at++;
    auto result = fast_float::from_chars_advanced(
        reinterpret_cast<const char *>(at), reinterpret_cast<const char *>(end), *number,
        fast_float::parse_options(fast_float::chars_format::general, mark));
    /* Out of range is no failure here: the number is then infinite or zero. */
    return result.ec == std::errc::invalid_argument ? nullptr : reinterpret_cast<const uint8_t *>(result.ptr);
}
