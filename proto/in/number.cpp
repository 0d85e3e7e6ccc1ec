#include "proto/in/number.h"

#ifdef GM_HAS_FAST_FLOAT
#include <fast_float/fast_float.h>
#else
#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>
#endif

namespace
{

constexpr uint64_t each_byte = 0x0101010101010101;

/* Eight bytes, in which each digit has become its value. */
inline uint64_t load_digits(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word ^ each_byte * '0';
}

inline unsigned count_leading_digits(uint64_t word)
{
    uint64_t others = ((word + each_byte * (0x80 - 10)) | word) & each_byte * 0x80;
    return others ? static_cast<unsigned>(__builtin_ctzll(others)) / 8 : 8;
}

/* Of fewer than eight digits. */
inline int64_t value_of(uint64_t word, unsigned length)
{
    word = word << (56 - 8 * length) << 8;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return static_cast<int64_t>((word * 10000 + (word >> 32)) & 0xffffffff);
}

/* Most coordinates are short, and fast_float's loops mispredict on their signs and lengths. Up to 14 digits
 * and their power of ten are exact doubles, so one division rounds correctly. */
inline const uint8_t *scan_short_decimal(const uint8_t *at, char mark, double *number)
{
    static const int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    bool negative = *at == '-';
    at += negative;
    uint64_t whole = load_digits(at), fraction = 0;
    unsigned whole_length = count_leading_digits(whole), decimals = 0;
    at += whole_length;
    if (whole_length % 8 == 0)
        return nullptr;
    if (*at == static_cast<uint8_t>(mark)) {
        fraction = load_digits(at + 1);
        decimals = count_leading_digits(fraction);
        at += 1 + decimals;
    }
    if (decimals == 8 || *at == 'e' || *at == 'E')
        return nullptr;
    int64_t power = powers[decimals],
            digits = value_of(whole, whole_length) * power + value_of(fraction, decimals);
    double size = static_cast<double>(digits) / static_cast<double>(power);
    *number = gm_double_of(gm_bits_of(size) | static_cast<uint64_t>(negative) << 63);
    return at;
}

/* Out of range is no failure here: the number is then infinite or zero. */
#ifdef GM_HAS_FAST_FLOAT
const char *convert(const char *at, const char *end, char mark, double *number)
{
    auto result = fast_float::from_chars_advanced(
        at, end, *number, fast_float::parse_options(fast_float::chars_format::general, mark));
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}
#else
/* The standard library gives the same bits, more slowly. It knows only the point as a mark. */
const char *convert(const char *at, const char *end, char mark, double *number)
try {
    std::string text(at, std::find_if_not(at, end, [mark](char c) {
                         bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
                         return is_letter || (c >= '0' && c <= '9') || c == mark || (c && strchr("+-()_", c));
                     }));
    std::replace(text.begin(), text.end(), mark, '.');
    auto result = std::from_chars(text.data(), text.data() + text.size(), *number);
    if (result.ec == std::errc::result_out_of_range) {
        static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        *number = strtod_l(text.c_str(), nullptr, plain);
    } else if (result.ec != std::errc()) {
        return nullptr;
    }
    return at + (result.ptr - text.data());
} catch (const std::bad_alloc &) {
    return nullptr;
}
#endif

__attribute__((flatten, noinline)) const uint8_t *scan_any(const uint8_t *at, const uint8_t *end, char mark,
                                                           double *number)
{
    if (end - at > 1 && at[0] == '+' && at[1] != '-')
        at++;
    return reinterpret_cast<const uint8_t *>(
        convert(reinterpret_cast<const char *>(at), reinterpret_cast<const char *>(end), mark, number));
}

} // namespace

const uint8_t *gm_scan_number(const uint8_t *at, const uint8_t *end, char mark, double *number)
{
    constexpr ptrdiff_t short_reach = 18;
    const uint8_t *short_end = end - at >= short_reach ? scan_short_decimal(at, mark, number) : nullptr;
    return short_end ? short_end : scan_any(at, end, mark, number);
}
