/* grid/output/printout.h: bulk numbers as text. Items are set apart by commas, and rows by a row break. */
#pragma once

#include "grid/output/decimal.h"

enum {
    GM_MAX_LAYERS = 32,
    GM_MAX_COLUMNS = GM_MAX_LAYERS + 2,
    GM_ITEM_ROOM = GM_NUMBER_ROOM + 4, /* The most that one item and its separator take. */
};

typedef enum {
    GM_PRINT_JSON, /* 1,null],[3,4 */
    GM_PRINT_CSV,  /* 1,\n3,4 */
} gm_printout_style;

/* Items are taken from the columns in turn. Nothing follows the last item. */
typedef struct {
    const double *columns[GM_MAX_COLUMNS]; /* In backend memory. */
    uint8_t decimals[GM_MAX_COLUMNS];
    uint32_t column_count;
    size_t items; /* Of all columns together. */
    size_t row_length;
    gm_printout_style style;
} gm_printout;

typedef struct {
    gm_decimal number;
    bool is_null;
    uint8_t separator; /* Its length: 0 after the last item. */
    bool ends_row;
} gm_item;

/* The item at `index`, which the caller has split up so that it can step without dividing. */
GM_INLINE gm_item gm_printout_item(const gm_printout *table, size_t index, uint32_t column, size_t element,
                                   bool ends_row)
{
    gm_item item;
    double value = table->columns[column][element];
    item.is_null = gm_is_null(value);
    if (item.is_null)
        memset(&item.number, 0, sizeof item.number);
    else
        item.number = gm_decimal_of(value, table->decimals[column]);
    item.ends_row = ends_row;
    item.separator = index + 1 == table->items ? 0 : ends_row && table->style == GM_PRINT_JSON ? 3 : 1;
    return item;
}

GM_INLINE uint32_t gm_item_length(const gm_printout *table, const gm_item *item)
{
    uint32_t null_length = table->style == GM_PRINT_JSON ? 4 : 0;
    return (item->is_null ? null_length : gm_decimal_length(&item->number)) + item->separator;
}

GM_INLINE char *gm_put_item(char *to, const gm_printout *table, const gm_item *item)
{
    if (!item->is_null) {
        to = gm_put_decimal(to, &item->number);
    } else if (table->style == GM_PRINT_JSON) {
        to[0] = 'n', to[1] = 'u', to[2] = 'l', to[3] = 'l';
        to += 4;
    }
    if (item->separator == 1)
        to[0] = item->ends_row ? '\n' : ',';
    else if (item->separator == 3)
        to[0] = ']', to[1] = ',', to[2] = '[';
    return to + item->separator;
}
