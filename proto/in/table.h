/* proto/in/table.h: rows of written numbers, packed into records of float64 that hold only the wanted cells.
 */
#pragma once

#include "proto/in/source.h"

typedef struct {
    uint32_t cells[GM_ROLES]; /* The cell of a row that each slot of a record takes, ascending. */
    uint32_t slots;
    unsigned position_slots; /* A bit for each slot that is x, y or z. */
    int color_slot;          /* Holds a packed colour, as three 16-bit levels; -1 for none. */
    bool color_is_float;
    gm_buffer records; /* Not yet written. */
} gm_table;

/* The field of a cell whose type the file does not give. It is wide enough to be a packed colour. */
GM_INLINE gm_field gm_untyped_cell(size_t cell)
{
    return (gm_field){.offset = (uint32_t)cell, .type = GM_I32};
}

/* Chooses the cells and describes the records. A column's offset is its cell. */
bool gm_table_start(gm_table *table, gm_source *source, const gm_columns *columns, gm_error *err);
/* Turns the numbers in a record's slots into what the layout says they are. False if it had to guess. */
bool gm_table_pack_color(const gm_table *table, double *record);
void gm_table_warn_of_color(const gm_source *source);
/* Adds a row. `cells` is indexed by cell. */
bool gm_table_add(gm_table *table, gm_source *source, const double *cells, gm_error *err);
bool gm_table_flush(gm_table *table, gm_source *source, gm_error *err);
