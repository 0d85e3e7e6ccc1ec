#include "proto/in/crs_keys.h"

#include <geo_normalize.h>
#include <geo_simpletags.h>
#include <geo_tiffp.h>
#include <geovalues.h>
#include <proj_experimental.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/in/crs_wkt.h"

/* With these, a file's keys and those that are added to them always fit a gm_crs. */
enum { MOST_KEYS = 40, MOST_DOUBLES = 48, MOST_TEXT = 2400, MOST_NAME = 96 };

/* GeoTIFF has no key for WKT. ArcGIS puts it in a citation, where GDAL looks too. */
static const char wkt_mark[] = "ESRI PE String = ";

static void keep_quiet(GM_UNUSED GTIF *keys, GM_UNUSED int level, GM_UNUSED const char *format, ...)
{
}

static GTIF *new_keys(PJ_CONTEXT *proj)
{
    TIFFMethod methods;
    GTIFSetSimpleTagsMethods(&methods);
    ST_TIFF *tags = ST_Create();
    GTIF *keys = tags ? GTIFNewWithMethodsEx(tags, &methods, keep_quiet, tags) : NULL;
    if (keys)
        GTIFAttachPROJContext(keys, proj);
    else if (tags)
        ST_Destroy(tags);
    return keys;
}

void gm_keys_close(GTIF *keys)
{
    if (!keys)
        return;
    ST_TIFF *tags = GTIFGetUserData(keys);
    GTIFFree(keys);
    ST_Destroy(tags);
}

static bool has_key(GTIF *keys, geokey_t id)
{
    return GTIFKeyInfo(keys, id, NULL, NULL) > 0;
}

static void set_code(GTIF *keys, geokey_t id, uint32_t code)
{
    if (code && !has_key(keys, id))
        GTIFKeySet(keys, id, TYPE_SHORT, 1, (int)code);
}

static void set_doubles(GTIF *keys, geokey_t id, const double *values, size_t count)
{
    if (count == 1)
        GTIFKeySet(keys, id, TYPE_DOUBLE, 1, values[0]);
    else
        GTIFKeySet(keys, id, TYPE_DOUBLE, (int)count, values);
}

static uint32_t value_of(GTIF *keys, geokey_t id)
{
    unsigned short value = 0;
    return GTIFKeyGetSHORT(keys, id, &value, 0, 1) ? value : 0;
}

static uint32_t code_of(GTIF *keys, geokey_t id)
{
    uint32_t value = value_of(keys, id);
    return value >= GM_MIN_EPSG && value <= GM_MAX_EPSG ? value : 0;
}

static size_t take_doubles(GTIF *keys, geokey_t id, gm_cursor record, size_t first, size_t count)
{
    double values[7];
    if (count > GM_COUNT_OF(values) || first + count > gm_left(&record) / sizeof(double))
        return 0;
    memcpy(values, record.at + first * sizeof(double), count * sizeof(double));
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i]) < 1e9))
            return 0;
    set_doubles(keys, id, values, count);
    return count;
}

/* Each text ends in a bar, or in LAS often in a NUL. */
static size_t take_text(GTIF *keys, geokey_t id, gm_cursor record, size_t first, size_t count, size_t room)
{
    char text[MOST_TEXT];
    if (first >= gm_left(&record) || (count = GM_MIN(count, gm_left(&record) - first)) >= room)
        return 0;
    size_t length = strnlen((const char *)record.at + first, count);
    length -= length && record.at[first + length - 1] == '|';
    *(char *)mempcpy(text, record.at + first, length) = '\0';
    GTIFKeySet(keys, id, TYPE_ASCII, 0, text);
    return length + 1;
}

/* libgeotiff refuses a whole directory for one bad key, and LAS writers miscount and pad theirs. */
GTIF *gm_keys_open(PJ_CONTEXT *proj, gm_cursor directory, gm_cursor doubles, gm_cursor ascii)
{
    GTIF *keys = new_keys(proj);
    size_t listed =
        gm_left(&directory) < 8 ? 0 : GM_MIN(gm_peek(&directory, 6, 2), gm_left(&directory) / 8 - 1);
    size_t taken = 0, numbers = 0, letters = 0;
    for (size_t i = 1; keys && i <= listed && taken < MOST_KEYS; i++) {
        geokey_t id = (geokey_t)gm_peek(&directory, 8 * i, 2);
        size_t tag = gm_peek(&directory, 8 * i + 2, 2), count = gm_peek(&directory, 8 * i + 4, 2);
        size_t value = gm_peek(&directory, 8 * i + 6, 2);
        if (id < GTModelTypeGeoKey || id > VerticalUnitsGeoKey || !count || has_key(keys, id))
            continue;
        if (tag == GTIFF_LOCAL)
            set_code(keys, id, (uint32_t)value);
        else if (tag == GTIFF_DOUBLEPARAMS && numbers + count <= MOST_DOUBLES)
            numbers += take_doubles(keys, id, doubles, value, count);
        else if (tag == GTIFF_ASCIIPARAMS)
            letters += take_text(keys, id, ascii, value, count, MOST_TEXT - letters);
        taken += has_key(keys, id);
    }
    return keys;
}

static double unit_of(PJ_CONTEXT *proj, GTIF *keys, geokey_t id)
{
    double length = 0;
    const char *category = "";
    char code[16];
    snprintf(code, sizeof code, "%u", value_of(keys, id));
    switch (value_of(keys, id)) {
    case 0:
        return 0;
    case Linear_Meter:
        return 1;
    case Linear_Foot:
        return GM_FOOT;
    case Linear_Foot_US_Survey:
        return GM_US_FOOT;
    case KvUserDefined:
        return id == ProjLinearUnitsGeoKey && GTIFKeyGetDOUBLE(keys, ProjLinearUnitSizeGeoKey, &length, 0, 1)
                   ? gm_exact_unit(length)
                   : 0;
    default:
        proj_uom_get_info_from_database(proj, "EPSG", code, NULL, &length, &category);
        return strcmp(category, "linear") == 0 ? gm_exact_unit(length) : 0;
    }
}

static bool is_projected(GTIF *keys)
{
    bool has_projection = has_key(keys, ProjectedCSTypeGeoKey) || has_key(keys, ProjectionGeoKey) ||
                          has_key(keys, ProjCoordTransGeoKey);
    uint32_t model = value_of(keys, GTModelTypeGeoKey);
    return code_of(keys, ProjectedCSTypeGeoKey) || model == ModelTypeProjected ||
           (has_projection && model != ModelTypeGeographic);
}

bool gm_keys_name_a_system(GTIF *keys)
{
    return has_key(keys, ProjectedCSTypeGeoKey) || has_key(keys, ProjCoordTransGeoKey) ||
           has_key(keys, GeographicTypeGeoKey);
}

static bool is_plausible(const GTIFDefn *definition)
{
    bool plausible = definition->SemiMajor > 0 && definition->SemiMajor < 1e9 &&
                     fabs(definition->SemiMinor) < 1e9 && fabs(definition->UOMLengthInMeters) < 1e9;
    for (int i = 0; i < MAX_GTIF_PROJPARMS; i++)
        plausible &= fabs(definition->ProjParm[i]) < 1e9;
    return plausible;
}

static PJ *parse_definition(PJ_CONTEXT *proj, GTIFDefn *definition)
{
    char *terms = GTIFGetProj4Defn(definition), text[1024];
    char *scale = terms ? strstr(terms, "+k") : NULL;
    double exact = 0;
    for (int i = 0; i < definition->nParms; i++)
        if (definition->ProjParmId[i] == ProjScaleAtNatOriginGeoKey)
            exact = definition->ProjParm[i];
    /* libgeotiff prints the scale with six decimals, which is centimetres at the edge of a zone. */
    if (scale && exact > 0)
        snprintf(text, sizeof text, "%.*s+k=%.15g%s +type=crs", (int)(scale - terms), terms, exact,
                 scale + strcspn(scale, " "));
    else
        snprintf(text, sizeof text, "%s +type=crs", terms ? terms : "");
    GTIFFreeMemory(terms);
    return proj_create(proj, text);
}

/* That way gives only an ellipsoid, where the keys may name a datum. */
static PJ *base_of(PJ_CONTEXT *proj, GTIF *keys)
{
    char code[16];
    uint32_t system = code_of(keys, GeographicTypeGeoKey);
    snprintf(code, sizeof code, "%u", system ? system : code_of(keys, GeogGeodeticDatumGeoKey));
    PJ *listed = proj_create_from_database(proj, "EPSG", code, system ? PJ_CATEGORY_CRS : PJ_CATEGORY_DATUM,
                                           false, NULL);
    if (system || !listed)
        return listed;
    PJ *axes = proj_create_ellipsoidal_2D_cs(proj, PJ_ELLPS2D_LATITUDE_LONGITUDE, NULL, 0);
    PJ *base = axes ? proj_create_geographic_crs_from_datum(proj, proj_get_name(listed), listed, axes) : NULL;
    proj_destroy(axes);
    proj_destroy(listed);
    return base;
}

static void replace(PJ **object, PJ *better)
{
    if (!better)
        return;
    proj_destroy(*object);
    *object = better;
}

static PJ *spelled_out(PJ_CONTEXT *proj, GTIF *keys)
{
    GTIFDefn definition;
    PJ *system = GTIFGetDefn(keys, &definition) && is_plausible(&definition)
                     ? parse_definition(proj, &definition)
                     : NULL;
    PJ *base = system ? base_of(proj, keys) : NULL;
    char name[MOST_NAME];
    if (base)
        replace(&system, proj_crs_alter_geodetic_crs(proj, system, base));
    if (system && (GTIFKeyGetASCII(keys, PCSCitationGeoKey, name, sizeof name) ||
                   GTIFKeyGetASCII(keys, GTCitationGeoKey, name, sizeof name)))
        replace(&system, proj_alter_name(proj, system, name));
    proj_destroy(base);
    return system;
}

static gm_crs_parts horizontal_of(PJ_CONTEXT *proj, GTIF *keys)
{
    gm_crs_kind kind = is_projected(keys) ? GM_PROJECTED : GM_GEOGRAPHIC;
    uint32_t code = code_of(keys, kind == GM_PROJECTED ? ProjectedCSTypeGeoKey : GeographicTypeGeoKey);
    char citation[MOST_TEXT];
    if (code)
        return gm_parts_of_code(proj, code, kind);
    if (GTIFKeyGetASCII(keys, PCSCitationGeoKey, citation, sizeof citation) && strstr(citation, wkt_mark))
        return gm_parts_of_wkt(proj, strstr(citation, wkt_mark) + strlen(wkt_mark));
    bool is_geographic =
        value_of(keys, GTModelTypeGeoKey) == ModelTypeGeographic || has_key(keys, GeographicTypeGeoKey);
    set_code(keys, GTModelTypeGeoKey,
             kind == GM_PROJECTED ? ModelTypeProjected
             : is_geographic      ? ModelTypeGeographic
                                  : 0);
    gm_crs_parts parts = gm_parts_of(proj, gm_keys_name_a_system(keys) ? spelled_out(proj, keys) : NULL);
    if (!parts.horizontal.object && value_of(keys, GTModelTypeGeoKey) == ModelTypeGeographic)
        parts.horizontal.kind = GM_GEOGRAPHIC;
    return parts;
}

static gm_crs_parts vertical_of(PJ_CONTEXT *proj, GTIF *keys)
{
    uint32_t code = code_of(keys, VerticalCSTypeGeoKey), datum = code_of(keys, VerticalDatumGeoKey);
    /* GeoTIFF 1.0 has codes of its own here: for heights over an ellipsoid, and some of EPSG's datums. */
    if (code >= VertCS_Newlyn && code <= VertCS_Caspian_Sea)
        datum = code;
    else if (code && (code < VertCS_Airy_1830_ellipsoid || code > VertCS_OSU91A_ellipsoid))
        return gm_parts_of_code(proj, code, GM_VERTICAL);
    char text[16], name[MOST_NAME] = "unknown";
    snprintf(text, sizeof text, "%u", datum);
    PJ *listed = datum ? proj_create_from_database(proj, "EPSG", text, PJ_CATEGORY_DATUM, false, NULL) : NULL;
    if (listed)
        snprintf(name, sizeof name, "%s", proj_get_name(listed));
    bool is_cited = value_of(keys, VerticalCSTypeGeoKey) == KvUserDefined &&
                    has_key(keys, VerticalUnitsGeoKey) &&
                    GTIFKeyGetASCII(keys, VerticalCitationGeoKey, name, sizeof name);
    gm_crs_parts parts = {0};
    if (listed || is_cited)
        parts = gm_parts_of(
            proj, proj_create_vertical_crs(proj, name, listed ? proj_get_name(listed) : name, NULL, 0));
    parts.vertical.datum = datum;
    proj_destroy(listed);
    return parts;
}

gm_crs_parts gm_parts_of_keys(PJ_CONTEXT *proj, GTIF *keys)
{
    gm_crs_parts parts = horizontal_of(proj, keys), upright = vertical_of(proj, keys);
    double up = unit_of(proj, keys, VerticalUnitsGeoKey);
    gm_part_set_unit(proj, &parts.horizontal, unit_of(proj, keys, ProjLinearUnitsGeoKey));
    /* A datum alone has no unit, so the heights go with x and y. */
    if (up == 0 && upright.vertical.object && !upright.vertical.code)
        up = parts.horizontal.unit;
    if (gm_part_is_named(&upright.vertical))
        gm_part_move(&parts.vertical, &upright.vertical);
    gm_part_set_unit(proj, &parts.vertical, up);
    gm_parts_free(&upright);
    return parts;
}

static void copy_horizontal(GTIF *from, GTIF *to)
{
    for (geokey_t id = GTModelTypeGeoKey; id < VerticalCSTypeGeoKey; id++) {
        tagtype_t type;
        double numbers[7];
        char text[MOST_TEXT];
        int count = has_key(to, id) ? 0 : GTIFKeyInfo(from, id, NULL, &type);
        if (count && type == TYPE_SHORT)
            set_code(to, id, value_of(from, id));
        else if (count && type == TYPE_DOUBLE && GTIFKeyGetDOUBLE(from, id, numbers, 0, count))
            set_doubles(to, id, numbers, (size_t)count);
        else if (count && GTIFKeyGetASCII(from, id, text, sizeof text))
            GTIFKeySet(to, id, TYPE_ASCII, 0, text);
    }
    set_code(to, GTModelTypeGeoKey, is_projected(from) ? ModelTypeProjected : ModelTypeGeographic);
}

/* GDAL reports vertical systems only from that version on. */
static void use_version_1_1(GTIF *keys)
{
    GTIFSetVersionNumbers(keys, GEOTIFF_SPEC_1_1_VERSION, GEOTIFF_SPEC_1_1_KEY_REVISION,
                          GEOTIFF_SPEC_1_1_MINOR_REVISION);
}

static bool set_horizontal(PJ_CONTEXT *proj, const gm_crs_parts *parts, GTIF *origin, GTIF *keys)
{
    const gm_crs_part *part = &parts->horizontal;
    if (part->code && part->kind != GM_OTHER_KIND) {
        /* Under the geocentric model GDAL would drop the code, so such a system goes as geographic. */
        set_code(keys, GTModelTypeGeoKey,
                 part->kind == GM_PROJECTED ? ModelTypeProjected : ModelTypeGeographic);
        uint32_t flat = part->kind == GM_GEOGRAPHIC ? gm_code_in_2d(proj, part) : part->code;
        set_code(keys, part->kind == GM_PROJECTED ? ProjectedCSTypeGeoKey : GeographicTypeGeoKey, flat);
        /* GeoTIFF 1.1 has a geographic system with heights under the vertical key. */
        if (flat != part->code && !gm_part_is_named(&parts->vertical))
            set_code(keys, VerticalCSTypeGeoKey, part->code);
        if (flat != part->code)
            use_version_1_1(keys);
        return true;
    }
    if (origin) {
        copy_horizontal(origin, keys);
        return true;
    }
    char citation[MOST_TEXT], *wkt = stpcpy(citation, wkt_mark);
    gm_parts_write_wkt(proj, parts, wkt, sizeof citation - sizeof wkt_mark);
    set_code(keys, GTModelTypeGeoKey, KvUserDefined);
    return wkt[0] && GTIFKeySet(keys, PCSCitationGeoKey, TYPE_ASCII, 0, citation);
}

static void set_vertical(const gm_crs_part *part, GTIF *keys)
{
    if (gm_part_is_named(part)) {
        use_version_1_1(keys);
        set_code(keys, VerticalCSTypeGeoKey, part->code ? part->code : KvUserDefined);
    }
    if (part->object) {
        char name[MOST_NAME];
        snprintf(name, sizeof name, "%s", proj_get_name(part->object));
        GTIFKeySet(keys, VerticalCitationGeoKey, TYPE_ASCII, 0, name);
    }
    if (part->object && !part->code)
        set_code(keys, VerticalDatumGeoKey, part->datum ? part->datum : KvUserDefined);
    if (!part->object || !part->code)
        set_code(keys, VerticalUnitsGeoKey,
                 part->unit == 1            ? Linear_Meter
                 : part->unit == GM_FOOT    ? Linear_Foot
                 : part->unit == GM_US_FOOT ? Linear_Foot_US_Survey
                                            : 0);
}

static uint16_t fetch_tag(GTIF *keys, int tag, void *to, size_t item_size, size_t room)
{
    int count = 0;
    void *items;
    if (!ST_GetKey(GTIFGetUserData(keys), tag, &count, NULL, &items) || count * item_size > room)
        return 0;
    memcpy(to, items, count * item_size);
    return (uint16_t)count;
}

bool gm_keys_write(PJ_CONTEXT *proj, const gm_crs_parts *parts, GTIF *origin, gm_crs *crs)
{
    GTIF *keys = new_keys(proj);
    if (!keys)
        return false;
    /* A LAS file's own raster type is about no raster, and would shift this one by half a cell. */
    set_code(keys, GTRasterTypeGeoKey, RasterPixelIsArea);
    bool is_named = set_horizontal(proj, parts, origin, keys);
    set_vertical(&parts->vertical, keys);
    if (is_named && GTIFWriteKeys(keys)) {
        crs->key_count =
            fetch_tag(keys, GTIFF_GEOKEYDIRECTORY, crs->keys, sizeof(uint16_t), sizeof crs->keys);
        crs->double_count =
            fetch_tag(keys, GTIFF_DOUBLEPARAMS, crs->doubles, sizeof(double), sizeof crs->doubles);
        fetch_tag(keys, GTIFF_ASCIIPARAMS, crs->ascii, 1, sizeof crs->ascii - 1);
    }
    gm_keys_close(keys);
    return true;
}
