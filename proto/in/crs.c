#include "proto/in/crs.h"

#include <stdio.h>

#include "proto/in/crs_keys.h"
#include "proto/in/crs_wkt.h"

enum { WKT_2, WKT_1, KEYS, DOUBLES, ASCII, LONGEST_RECORD = 1 << 16 };
static const uint16_t record_ids[GM_CRS_RECORDS] = {4224, 2112, 34735, 34736, 34737};

bool gm_crs_take_record(gm_crs_records *records, uint64_t record_id, gm_cursor record, gm_error *err)
{
    size_t size = GM_MIN(gm_left(&record), (size_t)LONGEST_RECORD);
    for (int kind = 0; kind < GM_CRS_RECORDS; kind++) {
        gm_buffer *kept = &records->kept[kind];
        bool is_blank = kind < KEYS ? !gm_contains(record, "[") && !gm_contains(record, "(")
                                    : size < (kind == KEYS ? 16 : 1);
        if (record_id == record_ids[kind] && !kept->size && !is_blank)
            return gm_buffer_append(kept, record.at, size, err) &&
                   (kind >= KEYS || gm_buffer_append(kept, "", 1, err));
    }
    return true;
}

void gm_crs_records_free(gm_crs_records *records)
{
    for (int kind = 0; kind < GM_CRS_RECORDS; kind++)
        gm_buffer_free(&records->kept[kind]);
}

/* Frees the parts. `origin` is as gm_keys_write has it. */
static bool describe(PJ_CONTEXT *proj, gm_crs_parts *parts, GTIF *origin, gm_crs *crs, gm_error *err)
{
    const gm_crs_part *across = &parts->horizontal, *up = &parts->vertical;
    *crs = (gm_crs){.units = {across->unit, up->unit}, .is_angular = across->kind == GM_GEOGRAPHIC};
    bool ok = true;
    if (gm_part_is_named(across) || origin) {
        crs->epsg = across->code;
        crs->vertical_epsg = up->code;
        crs->has_vertical = gm_part_is_named(up);
        if (across->object)
            snprintf(crs->name, sizeof crs->name, "%s%s%s", proj_get_name(across->object),
                     up->object ? " + " : "", up->object ? proj_get_name(up->object) : "");
        gm_parts_write_wkt(proj, parts, crs->wkt, sizeof crs->wkt);
        ok = gm_keys_write(proj, parts, origin, crs) || gm_out_of_memory(err);
    }
    gm_parts_free(parts);
    return ok;
}

/* A name beats a unit alone, and that beats nothing. */
static void supply(gm_crs_part *part, gm_crs_part *spare, PJ_CONTEXT *proj)
{
    double stated = part->unit;
    if (gm_part_is_named(part) || (!gm_part_is_named(spare) && stated != 0))
        return;
    gm_part_move(part, spare);
    gm_part_set_unit(proj, part, stated);
}

static gm_crs_parts read_wkt(PJ_CONTEXT *proj, const gm_crs_records *records)
{
    gm_crs_parts parts = gm_parts_of_wkt(proj, (const char *)records->kept[WKT_2].bytes);
    if (!parts.horizontal.object || !parts.vertical.object) {
        gm_crs_parts older = gm_parts_of_wkt(proj, (const char *)records->kept[WKT_1].bytes);
        supply(&parts.horizontal, &older.horizontal, proj);
        supply(&parts.vertical, &older.vertical, proj);
        gm_parts_free(&older);
    }
    return parts;
}

static gm_cursor contents(const gm_buffer *record)
{
    return record->size ? gm_span(record->bytes, record->bytes + record->size) : gm_span_of("");
}

static bool read_records(PJ_CONTEXT *proj, const gm_crs_records *records, gm_crs *crs, gm_error *err)
{
    const gm_buffer *kept = records->kept;
    gm_crs_parts parts = read_wkt(proj, records);
    if (!kept[KEYS].size)
        return describe(proj, &parts, NULL, crs, err);
    GTIF *keys = gm_keys_open(proj, contents(&kept[KEYS]), contents(&kept[DOUBLES]), contents(&kept[ASCII]));
    if (!keys) {
        gm_parts_free(&parts);
        return gm_out_of_memory(err);
    }
    gm_crs_parts keyed = gm_parts_of_keys(proj, keys);
    gm_crs_part *horizontal = &parts.horizontal;
    /* WKT that the header does not flag, and that has no code, yields to keys that can be read, unless it has
     * other units. */
    bool keys_win = gm_part_is_named(horizontal)
                        ? !records->wkt_is_flagged && !horizontal->code && keyed.horizontal.object &&
                              keyed.horizontal.unit == horizontal->unit
                        : gm_keys_name_a_system(keys);
    bool is_as_keyed = keys_win && (horizontal->unit == 0 || horizontal->unit == keyed.horizontal.unit);
    if (keys_win && gm_part_is_named(horizontal))
        gm_part_move(horizontal, &keyed.horizontal);
    supply(horizontal, &keyed.horizontal, proj);
    supply(&parts.vertical, &keyed.vertical, proj);
    gm_parts_free(&keyed);
    bool ok = describe(proj, &parts, is_as_keyed ? keys : NULL, crs, err);
    gm_keys_close(keys);
    return ok;
}

bool gm_crs_of_records(const gm_crs_records *records, gm_crs *crs, gm_warnings *warnings, gm_error *err)
{
    bool has_wkt = records->kept[WKT_2].size || records->kept[WKT_1].size;
    *crs = (gm_crs){0};
    if (!has_wkt && !records->kept[KEYS].size)
        return true;
    PJ_CONTEXT *proj = gm_proj_enter(warnings);
    if (!proj)
        return gm_out_of_memory(err);
    bool ok = read_records(proj, records, crs, err);
    gm_proj_leave();
    if (ok && has_wkt && !gm_crs_is_known(crs))
        gm_warn(warnings, "the WKT in the LAS file describes no coordinate system that can be read; give it "
                          "with crs, or its units with unit and z_unit");
    return ok;
}

static bool read_codes(PJ_CONTEXT *proj, uint32_t horizontal, uint32_t vertical, gm_crs *crs, gm_error *err)
{
    gm_crs_parts parts = gm_parts_of_code(proj, horizontal, GM_PROJECTED);
    gm_crs_parts upright = gm_parts_of_code(proj, vertical, GM_VERTICAL);
    bool ok = gm_part_is_named(&parts.horizontal) ||
              gm_fail(err, GM_BAD_INPUT,
                      "EPSG:%u is a system of heights; put that of x and y first, as in EPSG:25832+%u",
                      horizontal, horizontal);
    if (ok && gm_part_is_named(&upright.horizontal))
        ok = gm_fail(err, GM_BAD_INPUT, "EPSG:%u is no system of heights, as the code after the + must be",
                     vertical);
    if (vertical)
        gm_part_move(&parts.vertical, &upright.vertical);
    ok = ok && describe(proj, &parts, NULL, crs, err);
    gm_parts_free(&parts);
    gm_parts_free(&upright);
    return ok;
}

bool gm_crs_of_codes(uint32_t horizontal, uint32_t vertical, gm_crs *crs, gm_warnings *warnings,
                     gm_error *err)
{
    PJ_CONTEXT *proj = gm_proj_enter(warnings);
    if (!proj)
        return gm_out_of_memory(err);
    bool ok = read_codes(proj, horizontal, vertical, crs, err);
    gm_proj_leave();
    return ok;
}

bool gm_crs_restate(gm_crs *crs, gm_units units, gm_warnings *warnings, gm_error *err)
{
    PJ_CONTEXT *proj = gm_proj_enter(warnings);
    if (!proj)
        return gm_out_of_memory(err);
    gm_crs_parts parts = gm_parts_of_wkt(proj, crs->wkt);
    gm_part_set_unit(proj, &parts.horizontal, units.across);
    gm_part_set_unit(proj, &parts.vertical, units.up);
    bool ok = describe(proj, &parts, NULL, crs, err);
    gm_proj_leave();
    return ok;
}
