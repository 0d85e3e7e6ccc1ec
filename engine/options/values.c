#include "engine/options/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NAME = 63, LONGEST_ITEM = 127 };

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_NAME), b_length = strnlen(b, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = GM_MIN(replaced, GM_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void gm_nearest_offer(gm_nearest *nearest, const char *candidate)
{
    /* A shortened or lengthened name (res, tif, maximum) ranks between one slip and two. */
    size_t distance = 2 * edit_distance(nearest->typed, candidate);
    size_t shared = GM_MIN(strlen(nearest->typed), strlen(candidate));
    if (shared >= 3 &&
        (strncasecmp(nearest->typed, candidate, shared) == 0 || strcasestr(candidate, nearest->typed)))
        distance = GM_MIN(distance, 3);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

static void copy_trimmed(const char *from, const char *end, const char *ignored, char *to, size_t room)
{
    while (from < end && strchr(ignored, *from))
        from++;
    while (end > from && strchr(ignored, end[-1]))
        end--;
    snprintf(to, room, "%.*s", (int)GM_MIN((size_t)(end - from), room), from);
}

bool gm_next_item(const char **text, char *item, size_t room)
{
    if (!*text)
        return false;
    const char *end = strchrnul(*text, ',');
    copy_trimmed(*text, end, " \t\r\n[]()", item, room);
    *text = *end ? end + 1 : NULL;
    return true;
}

bool gm_parse_number(const char *text, double *number, gm_error *err)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text || end[strspn(end, " \t")] || strpbrk(text, "xX"))
        return gm_fail(err, GM_BAD_INPUT, "expected a number such as 0.5, not '%.40s'", text);
    if (!isfinite(*number))
        return gm_fail(err, GM_BAD_INPUT, "'%.40s' is not a finite number", text);
    return true;
}

bool gm_parse_number_within(const char *text, double min, double max, double *number, gm_error *err)
{
    if (!gm_parse_number(text, number, err))
        return false;
    if (*number >= min && *number <= max)
        return true;
    if (max == HUGE_VAL)
        return gm_fail(err, GM_BAD_INPUT, "must be %g or more", min);
    return gm_fail(err, GM_BAD_INPUT, "must be from %g to %g", min, max);
}

bool gm_parse_integer(const char *text, uint64_t min, uint64_t max, uint64_t *number, gm_error *err)
{
    double value;
    if (!gm_parse_number(text, &value, err) || value != floor(value) || value < (double)min ||
        value > (double)max || value > 0x1p53)
        return gm_fail(err, GM_BAD_INPUT, "expected a whole number from %" PRIu64 " to %" PRIu64, min,
                       GM_MIN(max, (uint64_t)1 << 53));
    *number = (uint64_t)value;
    return true;
}

bool gm_parse_bytes(const char *text, double min, uint64_t *bytes, gm_error *err)
{
    static const char *const units[] = {"",    "B", "bytes", "K",   "KB", "KiB", "M",  "MB",
                                        "MiB", "G", "GB",    "GiB", "T",  "TB",  "TiB"};
    char *unit;
    size_t index;
    double number = strtod(text, &unit);
    if (unit == text || !GM_PARSE_NAME(unit, units, &index, err) || !(number >= 0 && number <= 0x1p50))
        return gm_fail(err, GM_BAD_INPUT, "expected a size such as 500000, 64K, 32M or 8G");
    number = fmin(ldexp(number, 10 * (int)(index / 3)), 0x1p50);
    *bytes = (uint64_t)number;
    return number >= min ||
           gm_fail(err, GM_BAD_INPUT, "the least is %.0f bytes; is a unit such as M or G missing?", min);
}

bool gm_parse_bool(const char *text, bool *flag, gm_error *err)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    size_t index;
    if (!GM_PARSE_NAME(text, words, &index, err))
        return gm_fail(err, GM_BAD_INPUT, "expected true or false");
    *flag = index % 2;
    return true;
}

bool gm_parse_list(const char *text, double *numbers, size_t room, size_t *count, gm_error *err)
{
    char item[LONGEST_ITEM + 1];
    for (*count = 0; gm_next_item(&text, item, sizeof item); ++*count) {
        if (*count == room)
            return gm_fail(err, GM_BAD_INPUT, "more than %zu numbers", room);
        if (strlen(item) == LONGEST_ITEM)
            return gm_fail(err, GM_BAD_INPUT, "a number is longer than %d characters", LONGEST_ITEM - 1);
        if (!gm_parse_number(item, &numbers[*count], err))
            return false;
    }
    return true;
}

bool gm_parse_numbers(const char *text, const char *form, double *numbers, size_t count, gm_error *err)
{
    size_t found;
    if (!gm_parse_list(text, numbers, count, &found, err))
        return gm_fail_at(err, "the form is %s", form);
    return found == count ||
           gm_fail(err, GM_BAD_INPUT, "the form is %s: %zu numbers, not %zu", form, count, found);
}

bool gm_parse_name(const char *text, const void *table, size_t count, size_t row_size, size_t *index,
                   gm_error *err)
{
    char typed[LONGEST_NAME + 1], known[512] = "";
    copy_trimmed(text, text + strlen(text), " \t", typed, sizeof typed);
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(*(const char *const *)((const char *)table + *index * row_size), typed) == 0)
            return true;

    gm_nearest nearest = {.typed = typed, .best = NULL};
    for (size_t i = 0, used = 0; i < count; i++, used = strlen(known)) {
        const char *name = *(const char *const *)((const char *)table + i * row_size);
        gm_nearest_offer(&nearest, name);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", name);
    }
    if (!nearest.best)
        return gm_fail(err, GM_BAD_INPUT, "'%s' is not known, as none is defined", typed);
    return gm_fail(err, GM_BAD_INPUT, "'%s' is not known; did you mean '%s'? The choices are %s", typed,
                   nearest.best, known);
}

bool gm_parse_box(const char *text, gm_box *box, gm_error *err)
{
    double edges[4];
    if (!gm_parse_numbers(text, "XMIN,YMIN,XMAX,YMAX", edges, 4, err))
        return false;
    *box = (gm_box){edges[0], edges[1], edges[2], edges[3]};
    return (box->xmin <= box->xmax && box->ymin <= box->ymax) ||
           gm_fail(err, GM_BAD_INPUT, "a maximum is below its minimum; the order is XMIN,YMIN,XMAX,YMAX");
}
