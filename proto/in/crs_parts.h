/* proto/in/crs_parts.h: the horizontal and the vertical part of a coordinate system, as PROJ has them. */
#pragma once

#include <proj.h>

#include "engine/crs.h"

typedef enum { GM_PROJECTED, GM_GEOGRAPHIC, GM_GEOCENTRIC, GM_VERTICAL, GM_OTHER_KIND } gm_crs_kind;

typedef struct {
    PJ *object;     /* NULL if PROJ does not know it. */
    uint32_t code;  /* EPSG's, if one means just this. */
    uint32_t datum; /* EPSG's code, of a vertical one. */
    gm_crs_kind kind;
    double unit; /* In metres; 0 for angles, or if nothing says. It may be all that is known. */
} gm_crs_part;

typedef struct {
    gm_crs_part horizontal, vertical;
} gm_crs_parts;

/* The process has one context, which is made at its first use, and callers take turns with it. All that
 * follows needs the turn. Warns if there is no database. NULL is out of memory. */
PJ_CONTEXT *gm_proj_enter(gm_warnings *warnings);
void gm_proj_leave(void);

static inline bool gm_part_is_named(const gm_crs_part *part)
{
    return part->object || part->code;
}

/* Takes the object over, and accepts NULL. */
gm_crs_parts gm_parts_of(PJ_CONTEXT *proj, PJ *system);
/* One that PROJ does not know is taken to be of the `likely` kind. */
gm_crs_parts gm_parts_of_code(PJ_CONTEXT *proj, uint32_t code, gm_crs_kind likely);
/* Makes it the same system in another unit, which its code no longer means. */
void gm_part_set_unit(PJ_CONTEXT *proj, gm_crs_part *part, double unit);
/* The code of a part without its third axis; its own if it has none, or that has no code. */
uint32_t gm_code_in_2d(PJ_CONTEXT *proj, const gm_crs_part *part);
/* Frees what `to` held, and leaves `from` empty. */
void gm_part_move(gm_crs_part *to, gm_crs_part *from);
void gm_parts_free(gm_crs_parts *parts);
/* Leaves the text empty if there is no object, or no room. */
void gm_parts_write_wkt(PJ_CONTEXT *proj, const gm_crs_parts *parts, char *text, size_t room);
/* A length as a file rounded it; 0 for one that is no unit. */
double gm_exact_unit(double length);
