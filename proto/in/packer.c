#include "proto/in/packer.h"

#include <float.h>

enum { FLUSH_SIZE = 1 << 16 };

static uint32_t slot_for(const gm_packer *packer, uint32_t entry)
{
    uint32_t slot = 0;
    while (slot < packer->slots && packer->entries[slot] < entry)
        slot++;
    return slot;
}

static void want_entry(gm_packer *packer, uint32_t entry)
{
    uint32_t slot = slot_for(packer, entry);
    if (slot < packer->slots && packer->entries[slot] == entry)
        return;
    memmove(&packer->entries[slot + 1], &packer->entries[slot], (packer->slots++ - slot) * sizeof entry);
    packer->entries[slot] = entry;
}

bool gm_packer_start(gm_packer *packer, gm_source *source, const gm_columns *columns, gm_error *err)
{
    gm_layout layout;
    if (!gm_packer_flush(packer, source, err) || !gm_source_flush(source, err) ||
        !gm_source_lay_out(source, columns, &layout, err))
        return false;
    /* What colours have shown of their range holds for the rest of their file. */
    gm_levels levels = packer->slots ? source->levels : GM_BLACK_LEVELS;
    *packer = (gm_packer){.color_slot = -1, .records = packer->records};
    for (gm_role role = GM_X; role < GM_ROLES; role++)
        if (gm_layout_has(&layout, role))
            want_entry(packer, layout.fields[role].offset);

    for (gm_role role = GM_X; role < GM_ROLES; role++) {
        gm_field *field = &layout.fields[role];
        if (field->type == GM_ABSENT)
            continue;
        uint32_t slot = slot_for(packer, field->offset);
        field->offset = slot * (uint32_t)sizeof(double);
        field->big_endian = false;
        if (field->bits) {
            packer->color_slot = (int)slot;
            packer->color_is_float = gm_columns_find(columns, GM_VALUE)->field.type == GM_F32;
            *field = (gm_field){.offset = field->offset + (role - GM_RED) * (uint32_t)sizeof(int16_t),
                                .type = GM_I16};
        } else if (role >= GM_RED && role <= GM_BLUE && field->type < GM_F16 && field->type != GM_I32) {
            /* The file says that these are whole levels, so their range needs no judging. */
            *field = (gm_field){.offset = field->offset, .type = GM_F64, .scale = 1};
        } else {
            field->type = GM_F64;
        }
        packer->position_slots |= role <= GM_Z ? 1U << slot : 0;
    }
    layout.stride = packer->slots * (uint32_t)sizeof(double);
    layout.is_parsed = true;
    bool described = gm_source_describe(source, &layout, err);
    source->levels = levels;
    return described;
}

bool gm_packer_pack_color(const gm_packer *packer, double *record)
{
    /* PCL has written the 32 bits both as a whole number and as the float that they spell. */
    double number = record[packer->color_slot];
    bool whole = number == floor(number) && number >= INT32_MIN && number <= UINT32_MAX;
    uint32_t bits = 0;
    if (whole && (!packer->color_is_float || number >= 0xff000000U)) {
        bits = (uint32_t)(int64_t)number;
    } else if (fabs(number) <= FLT_MAX) {
        float single = (float)number;
        memcpy(&bits, &single, sizeof single);
    } else {
        /* No level is negative, so this is no colour. */
        memset(&record[packer->color_slot], 0xff, sizeof *record);
        return true;
    }
    const int16_t levels[4] = {(int16_t)(bits >> 16 & 255), (int16_t)(bits >> 8 & 255),
                               (int16_t)(bits & 255)};
    memcpy(&record[packer->color_slot], levels, sizeof levels);
    return !(whole && packer->color_is_float && number > 0 && number <= 0xffffff);
}

void gm_packer_warn_of_color(const gm_source *source)
{
    gm_warn(source->input.warnings,
            "the packed colours are declared as floats, so their bits were taken, as PCL "
            "does; if they are whole numbers 0xRRGGBB, declare them as unsigned");
}

bool gm_packer_add(gm_packer *packer, gm_source *source, const double *entries, gm_error *err)
{
    double record[GM_ROLES];
    for (uint32_t slot = 0; slot < packer->slots; slot++)
        record[slot] = entries[packer->entries[slot]];
    if (packer->color_slot >= 0 && !gm_packer_pack_color(packer, record))
        gm_packer_warn_of_color(source);
    return gm_buffer_append(&packer->records, record, packer->slots * sizeof(double), err) &&
           (packer->records.size < FLUSH_SIZE || gm_packer_flush(packer, source, err));
}

bool gm_packer_flush(gm_packer *packer, gm_source *source, gm_error *err)
{
    size_t size = packer->records.size;
    packer->records.size = 0;
    return gm_source_write(source, packer->records.bytes, size, err);
}
