#include "proto/in/crs_parts.h"

#include <proj_experimental.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static PJ_CONTEXT *context;

/* What a client's file gets wrong is no news for the daemon's log. */
static void keep_quiet(GM_UNUSED void *data, GM_UNUSED int level, GM_UNUSED const char *message)
{
}

PJ_CONTEXT *gm_proj_enter(gm_warnings *warnings)
{
    pthread_mutex_lock(&turn);
    if (!context && (context = proj_context_create())) {
        proj_log_func(context, NULL, keep_quiet);
        proj_context_set_enable_network(context, false);
    }
    if (!context)
        gm_proj_leave();
    else if (!proj_context_get_database_path(context))
        gm_warn(warnings,
                "PROJ cannot open its database, proj.db, so what an EPSG code means is unknown, its "
                "units too; install proj-data, or start the daemon with PROJ_LIB set to its folder");
    return context;
}

void gm_proj_leave(void)
{
    pthread_mutex_unlock(&turn);
}

double gm_exact_unit(double length)
{
    /* The two feet are 6.1e-7 apart, and Clarke's and the Gold Coast's are just below. */
    if (fabs(length - GM_FOOT) < 1e-7)
        return GM_FOOT;
    return fabs(length - GM_US_FOOT) < 5e-7 ? GM_US_FOOT : gm_is_unit(length) ? length : 0;
}

static uint32_t code_of(const PJ *object)
{
    const char *authority = object ? proj_get_id_auth_name(object, 0) : NULL;
    if (!authority || strcasecmp(authority, "EPSG") != 0)
        return 0;
    unsigned long code = strtoul(proj_get_id_code(object, 0), NULL, 10);
    return code >= GM_MIN_EPSG && code <= GM_MAX_EPSG ? (uint32_t)code : 0;
}

static PJ *look_up(PJ_CONTEXT *proj, uint32_t code)
{
    char text[16];
    snprintf(text, sizeof text, "%u", code);
    return code ? proj_create_from_database(proj, "EPSG", text, PJ_CATEGORY_CRS, false, NULL) : NULL;
}

/* A copy without the way to WGS 84 that it may be bound to. */
static PJ *unbound(PJ_CONTEXT *proj, const PJ *system)
{
    return proj_get_type(system) == PJ_TYPE_BOUND_CRS ? proj_get_source_crs(proj, system)
                                                      : proj_clone(proj, system);
}

/* Some writers name the foot, and give it a length of 1. */
static double unit_of(PJ_CONTEXT *proj, const PJ *axes, int axis)
{
    double length = 0;
    const char *name = NULL;
    if (!axes || axis >= proj_cs_get_axis_count(proj, axes) ||
        !proj_cs_get_axis_info(proj, axes, axis, NULL, NULL, NULL, &length, &name, NULL, NULL))
        return 0;
    if (length == 1 && name && (strcasestr(name, "foot") || strcasestr(name, "feet")))
        return strcasestr(name, "us") || strcasestr(name, "survey") ? GM_US_FOOT : GM_FOOT;
    return gm_exact_unit(length);
}

static gm_crs_kind kind_of(const PJ *system)
{
    switch (proj_get_type(system)) {
    case PJ_TYPE_PROJECTED_CRS:
        return GM_PROJECTED;
    case PJ_TYPE_GEOGRAPHIC_2D_CRS:
    case PJ_TYPE_GEOGRAPHIC_3D_CRS:
        return GM_GEOGRAPHIC;
    case PJ_TYPE_GEOCENTRIC_CRS:
        return GM_GEOCENTRIC;
    case PJ_TYPE_VERTICAL_CRS:
        return GM_VERTICAL;
    default:
        return GM_OTHER_KIND;
    }
}

/* Takes the object over. Sets *third to the unit of a third axis, if there is one. */
static gm_crs_part examine(PJ_CONTEXT *proj, PJ *object, double *third)
{
    PJ *plain = object ? unbound(proj, object) : NULL;
    if (!plain) {
        proj_destroy(object);
        return (gm_crs_part){0};
    }
    gm_crs_part part = {.object = object, .code = code_of(plain), .kind = kind_of(plain)};
    PJ *axes = proj_crs_get_coordinate_system(proj, plain);
    PJ *datum = part.kind == GM_VERTICAL ? proj_crs_get_datum(proj, plain) : NULL;
    part.unit = part.kind == GM_GEOGRAPHIC ? 0 : unit_of(proj, axes, 0);
    part.datum = code_of(datum);
    *third = fmax(*third, unit_of(proj, axes, 2));
    proj_destroy(datum);
    proj_destroy(axes);
    proj_destroy(plain);
    return part;
}

uint32_t gm_code_in_2d(PJ_CONTEXT *proj, const gm_crs_part *part)
{
    PJ *flat = part->object ? proj_crs_demote_to_2D(proj, NULL, part->object) : NULL;
    uint32_t code = code_of(flat);
    proj_destroy(flat);
    return code ? code : part->code;
}

void gm_part_move(gm_crs_part *to, gm_crs_part *from)
{
    proj_destroy(to->object);
    *to = *from;
    *from = (gm_crs_part){0};
}

/* EPSG lists a vertical system in feet under the name of that in metres, and a suffix. */
static void find_sibling(PJ_CONTEXT *proj, gm_crs_part *part, const char *own_name)
{
    const char *suffix = part->unit == GM_FOOT ? " (ft)" : part->unit == GM_US_FOOT ? " (ftUS)" : "";
    const char *own_suffix = strstr(own_name, " (ft");
    char name[160];
    snprintf(name, sizeof name, "%.*s%s", own_suffix ? (int)(own_suffix - own_name) : 128, own_name, suffix);
    PJ_OBJ_LIST *found =
        proj_create_from_name(proj, "EPSG", name, (PJ_TYPE[]){PJ_TYPE_VERTICAL_CRS}, 1, false, 1, NULL);
    bool any = found && proj_list_get_count(found);
    gm_crs_part sibling = examine(proj, any ? proj_list_get(proj, found, 0) : NULL, &(double){0});
    if (sibling.code && sibling.unit == part->unit && sibling.datum == part->datum)
        gm_part_move(part, &sibling);
    proj_destroy(sibling.object);
    proj_list_destroy(found);
}

static void restate(PJ_CONTEXT *proj, gm_crs_part *part, double unit)
{
    const char *name = unit == 1            ? "metre"
                       : unit == GM_FOOT    ? "foot"
                       : unit == GM_US_FOOT ? "US survey foot"
                                            : "unit";
    PJ *plain = unbound(proj, part->object);
    proj_destroy(part->object);
    part->object = plain ? proj_crs_alter_cs_linear_unit(proj, plain, name, unit, NULL, NULL) : NULL;
    part->code = 0;
    part->unit = unit;
    proj_destroy(plain);
}

void gm_part_set_unit(PJ_CONTEXT *proj, gm_crs_part *part, double unit)
{
    if (unit == 0 || unit == part->unit || part->kind == GM_GEOGRAPHIC)
        return;
    part->unit = unit;
    if (part->object)
        restate(proj, part, unit);
    if (part->object && part->kind == GM_VERTICAL)
        find_sibling(proj, part, proj_get_name(part->object));
}

/* A code stands for EPSG's own definition, but not against the kind or the unit that is stated beside it. */
static void check_code(PJ_CONTEXT *proj, gm_crs_part *part)
{
    gm_crs_part listed = examine(proj, look_up(proj, part->code), &(double){0});
    bool is_alike = listed.object && listed.kind == part->kind;
    if (is_alike && (part->kind == GM_VERTICAL || fabs(listed.unit - part->unit) < 1e-7)) {
        gm_part_set_unit(proj, &listed, part->kind == GM_VERTICAL ? part->unit : 0);
        gm_part_move(part, &listed);
    } else if (listed.object && part->unit != 0) {
        restate(proj, part, part->unit);
    } else if (listed.object) {
        part->code = 0;
    }
    proj_destroy(listed.object);
}

static gm_crs_parts split(PJ_CONTEXT *proj, const PJ *system)
{
    gm_crs_parts parts = {0};
    PJ *plain = system ? unbound(proj, system) : NULL;
    bool is_compound = plain && proj_get_type(plain) == PJ_TYPE_COMPOUND_CRS;
    double third = 0;
    for (int i = 0; plain && i <= is_compound; i++) {
        gm_crs_part part = examine(
            proj, is_compound ? proj_crs_get_sub_crs(proj, plain, i) : proj_clone(proj, system), &third);
        if (part.kind == GM_VERTICAL || i == 0)
            gm_part_move(part.kind == GM_VERTICAL ? &parts.vertical : &parts.horizontal, &part);
        proj_destroy(part.object);
    }
    if (!parts.vertical.object)
        parts.vertical.unit = third;
    proj_destroy(plain);
    return parts;
}

gm_crs_parts gm_parts_of_code(PJ_CONTEXT *proj, uint32_t code, gm_crs_kind likely)
{
    PJ *listed = look_up(proj, code);
    gm_crs_parts parts = split(proj, listed);
    if (!listed)
        *(likely == GM_VERTICAL ? &parts.vertical : &parts.horizontal) =
            (gm_crs_part){.code = code, .kind = likely};
    proj_destroy(listed);
    return parts;
}

gm_crs_parts gm_parts_of(PJ_CONTEXT *proj, PJ *system)
{
    gm_crs_parts parts = split(proj, system && proj_is_crs(system) ? system : NULL);
    /* In WKT 2, a compound system that has a code leaves out those of its parts. */
    if (parts.horizontal.object && parts.vertical.object && code_of(system)) {
        gm_crs_parts listed = gm_parts_of_code(proj, code_of(system), GM_OTHER_KIND);
        if (listed.vertical.object) {
            parts.horizontal.code = parts.horizontal.code ? parts.horizontal.code : listed.horizontal.code;
            parts.vertical.code = parts.vertical.code ? parts.vertical.code : listed.vertical.code;
        }
        gm_parts_free(&listed);
    }
    proj_destroy(system);
    check_code(proj, &parts.horizontal);
    check_code(proj, &parts.vertical);
    return parts;
}

void gm_parts_free(gm_crs_parts *parts)
{
    proj_destroy(parts->horizontal.object);
    proj_destroy(parts->vertical.object);
    *parts = (gm_crs_parts){0};
}

/* An area of use may list every country. What is left of the room is zeros. */
static bool copy_without_areas(const char *wkt, char *text, size_t room)
{
    size_t size = 0;
    memset(text, 0, room);
    while (*wkt && size < room) {
        const char *area_end = strncmp(wkt, ",AREA[\"", 7) == 0 ? strstr(wkt, "\"]") : NULL;
        if (area_end)
            wkt = area_end + 2;
        else
            text[size++] = *wkt++;
    }
    if (size == room)
        memset(text, 0, room);
    return size < room;
}

/* WKT 1 is the shorter and the more widely read, but cannot say everything. */
static bool write_wkt(PJ_CONTEXT *proj, const PJ *system, char *text, size_t room)
{
    static const PJ_WKT_TYPE dialects[] = {PJ_WKT1_GDAL, PJ_WKT2_2019, PJ_WKT2_2019_SIMPLIFIED};
    for (size_t i = 0; system && i < GM_COUNT_OF(dialects); i++) {
        const char *wkt = proj_as_wkt(proj, system, dialects[i], (const char *[]){"MULTILINE=NO", NULL});
        if (wkt && copy_without_areas(wkt, text, room))
            return true;
    }
    return false;
}

void gm_parts_write_wkt(PJ_CONTEXT *proj, const gm_crs_parts *parts, char *text, size_t room)
{
    PJ *horizontal = parts->horizontal.object, *vertical = parts->vertical.object, *both = NULL;
    if (horizontal && vertical) {
        char name[256];
        snprintf(name, sizeof name, "%s + %s", proj_get_name(horizontal), proj_get_name(vertical));
        both = proj_create_compound_crs(proj, name, horizontal, vertical);
    }
    text[0] = '\0';
    if (!write_wkt(proj, both, text, room))
        write_wkt(proj, horizontal, text, room);
    proj_destroy(both);
}
