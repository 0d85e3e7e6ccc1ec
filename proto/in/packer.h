/* proto/in/packer.h: packs the wanted entries of rows of written numbers into records of float64. */
#pragma once

#include "proto/in/source.h"

typedef struct {
    uint32_t entries[GM_ROLES]; /* The entry of a row that each slot of a record takes, ascending. */
    uint32_t slots;
    unsigned position_slots; /* A bit for each slot that is x, y or z. */
    int color_slot;          /* Holds a packed colour, as three 16-bit levels; -1 for none. */
    bool color_is_float;
    gm_buffer records; /* Not yet written. */
} gm_packer;

/* The field of an entry whose type the file does not give. It is wide enough to be a packed colour. */
GM_INLINE gm_field gm_untyped_entry(size_t entry)
{
    return (gm_field){.offset = (uint32_t)entry, .type = GM_I32};
}

/* Chooses the entries and describes the records. A column's offset is its entry. */
bool gm_packer_start(gm_packer *packer, gm_source *source, const gm_columns *columns, gm_error *err);
/* Turns the numbers in a record's slots into what the layout says they are. False if it had to guess. */
bool gm_packer_pack_color(const gm_packer *packer, double *record);
void gm_packer_warn_of_color(const gm_source *source);
/* Adds a row. `entries` is indexed by entry. */
bool gm_packer_add(gm_packer *packer, gm_source *source, const double *entries, gm_error *err);
bool gm_packer_flush(gm_packer *packer, gm_source *source, gm_error *err);
