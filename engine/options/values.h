/* engine/options/values.h: parsers for values as people type them, in a query, a preset or the configuration.
 */
#pragma once

#include "grid/geometry/geometry.h"

/* Numbers are finite. Spaces around any value are ignored, and so is the case of letters. */
bool gm_parse_number(const char *text, double *number, gm_error *err);
bool gm_parse_number_within(const char *text, double min, double max, double *number, gm_error *err);
bool gm_parse_integer(const char *text, uint64_t min, uint64_t max, uint64_t *number, gm_error *err);
/* A size such as 64K or 8G, in powers of 1024. */
bool gm_parse_bytes(const char *text, double min, uint64_t *bytes, gm_error *err);
bool gm_parse_bool(const char *text, bool *flag, gm_error *err);
/* Up to `room` numbers, set apart by commas. Brackets, as a printed list has them, are ignored. */
bool gm_parse_list(const char *text, double *numbers, size_t room, size_t *count, gm_error *err);
/* Exactly `count` numbers. `form`, such as "X,Y", is for the error. */
bool gm_parse_numbers(const char *text, const char *form, double *numbers, size_t count, gm_error *err);

/* XMIN,YMIN,XMAX,YMAX. It may have no area. */
bool gm_parse_box(const char *text, gm_box *box, gm_error *err);

/* Finds a name in a table of `count` rows of `row_size` bytes, each of which starts with its name.
 * The error lists the names, and offers the nearest. */
bool gm_parse_name(const char *text, const void *table, size_t count, size_t row_size, size_t *index,
                   gm_error *err);
#define GM_PARSE_NAME(text, table, index, err)                                                               \
    gm_parse_name(text, table, GM_COUNT_OF(table), sizeof((table)[0]), index, err)

/* Cuts the next comma-separated item from *text, trimmed and cut to fit. False when there are no more. */
bool gm_next_item(const char **text, char *item, size_t room);

/* Finds the candidate most like a mistyped name. Start with {.typed = name}. */
typedef struct {
    const char *typed;
    const char *best; /* NULL until a candidate was offered. */
    size_t distance;
} gm_nearest;

void gm_nearest_offer(gm_nearest *nearest, const char *candidate);
