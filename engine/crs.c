#include "engine/crs.h"

#include <stdio.h>

const char *gm_crs_code(const gm_crs *crs, char text[GM_CODE_ROOM])
{
    if (!crs->epsg || (crs->has_vertical && !crs->vertical_epsg))
        return NULL;
    if (crs->has_vertical)
        snprintf(text, GM_CODE_ROOM, "EPSG:%u+%u", crs->epsg, crs->vertical_epsg);
    else
        snprintf(text, GM_CODE_ROOM, "EPSG:%u", crs->epsg);
    return text;
}

bool gm_crs_is_sound(const gm_crs *crs)
{
    bool sound = (crs->units.across == 0 || gm_is_unit(crs->units.across)) &&
                 (crs->units.up == 0 || gm_is_unit(crs->units.up)) &&
                 crs->key_count <= GM_COUNT_OF(crs->keys) && crs->double_count <= GM_COUNT_OF(crs->doubles);
    for (size_t i = 0; i < GM_COUNT_OF(crs->doubles); i++)
        sound &= isfinite(crs->doubles[i]) != 0;
    return sound && !crs->name[sizeof crs->name - 1] && !crs->ascii[sizeof crs->ascii - 1] &&
           !crs->wkt[sizeof crs->wkt - 1];
}

static bool units_agree(gm_units a, gm_units b)
{
    if (a.across == 0 || b.across == 0)
        return a.up == 0 || b.up == 0 || a.up == b.up;
    return a.across == b.across && gm_units_or_metres(a).up == gm_units_or_metres(b).up;
}

/* By their codes if both have one, else by their definitions. A part that one of them lacks is no conflict.
 */
static bool systems_agree(const gm_crs *a, const gm_crs *b)
{
    if (!gm_crs_is_named(a) || !gm_crs_is_named(b))
        return true;
    if (a->epsg && b->epsg)
        return a->epsg == b->epsg &&
               (!a->vertical_epsg || !b->vertical_epsg || a->vertical_epsg == b->vertical_epsg);
    if (a->wkt[0] && strcmp(a->wkt, b->wkt) == 0)
        return true;
    return memcmp(a->keys, b->keys, sizeof a->keys) == 0 && strcmp(a->ascii, b->ascii) == 0 &&
           memcmp((const uint8_t *)a->doubles, (const uint8_t *)b->doubles, sizeof a->doubles) == 0;
}

static const char *title_of(const gm_crs *crs, char code[GM_CODE_ROOM])
{
    return gm_crs_code(crs, code) ? code : crs->name[0] ? crs->name : "one with no name";
}

void gm_crs_join(gm_crs *kept, const gm_crs *other, const char *holders, gm_warnings *warnings)
{
    if (!gm_crs_is_known(other))
        return;
    gm_units ours = kept->units, theirs = other->units;
    char first[GM_CODE_ROOM], second[GM_CODE_ROOM];
    if (!systems_agree(kept, other)) {
        if (gm_crs_code(kept, first) && gm_crs_code(other, second))
            gm_warn(warnings, "%s are in %s and %s, and were not reprojected", holders, first, second);
        else
            gm_warn(warnings,
                    "%s describe different coordinate systems (%.100s; %.100s), and were not reprojected",
                    holders, title_of(kept, first), title_of(other, second));
    } else if (!units_agree(ours, theirs)) {
        gm_warn(warnings, "%s are in different units, and were not converted", holders);
    } else {
        if (!gm_crs_is_named(kept) || (other->has_vertical && !kept->has_vertical))
            *kept = *other;
        kept->units = (gm_units){fmax(ours.across, theirs.across), fmax(ours.up, theirs.up)};
    }
}
