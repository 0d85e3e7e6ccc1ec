#include "proto/in/wkt.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/portable.h"

typedef enum { OTHER, PROJECTED, GEOGRAPHIC, GEODETIC, ELLIPSOIDAL, VERTICAL, IDENTIFIER, UNIT, TARGET } node;

static node node_named(const char *word, size_t length)
{
    static const struct {
        const char *name;
        node node;
    } keywords[] = {
        {"PROJCS", PROJECTED},       {"PROJCRS", PROJECTED},
        {"PROJECTEDCRS", PROJECTED}, {"GEOGCS", GEOGRAPHIC},
        {"GEOGCRS", GEOGRAPHIC},     {"GEOGRAPHICCRS", GEOGRAPHIC},
        {"GEODCRS", GEODETIC},       {"VERT_CS", VERTICAL},
        {"VERTCRS", VERTICAL},       {"VERTICALCRS", VERTICAL},
        {"AUTHORITY", IDENTIFIER},   {"ID", IDENTIFIER},
        {"TARGETCRS", TARGET},       {"UNIT", UNIT},
        {"LENGTHUNIT", UNIT},        {"ELLIPSOIDAL", ELLIPSOIDAL},
    };
    for (size_t i = 0; i < GM_COUNT_OF(keywords); i++)
        if (strlen(keywords[i].name) == length && strncasecmp(keywords[i].name, word, length) == 0)
            return keywords[i].node;
    return OTHER;
}

static const char filler[] = "\", \t\r\n";

/* From "EPSG","2991" or "EPSG",2991. */
static uint32_t code_at(const char *text)
{
    text += strspn(text, filler);
    if (strncasecmp(text, "EPSG\"", 5) != 0)
        return 0;
    unsigned long code = strtoul(text + 5 + strspn(text + 5, filler), NULL, 10);
    return code <= UINT32_MAX ? (uint32_t)code : 0;
}

/* From "Foot_US",0.3048006096. Feet go by many names, so by their length in metres. */
static bool is_foot(const char *text)
{
    const char *name = strchr(text, '"'), *end = name ? strchr(name + 1, '"') : NULL;
    return end && strncmp(end + strspn(end, filler), "0.304", 5) == 0;
}

/* A projected system holds the geographic one that it is based on, whose code is not its own. */
static void identify(gm_wkt *codes, node parent, uint32_t code)
{
    if (code && parent == VERTICAL)
        codes->vertical = code;
    else if (code && (codes->projected ? parent == PROJECTED : parent == GEOGRAPHIC || parent == GEODETIC))
        codes->horizontal = code;
}

gm_wkt gm_wkt_read(const char *wkt)
{
    gm_wkt codes = {0};
    node open[16] = {OTHER}, named = OTHER;
    size_t depth = 0;
    /* What follows TARGETCRS is a system to convert to, not this one. */
    for (const char *at = wkt; at && *at && named != TARGET; at = at ? at + 1 : NULL) {
        if (*at == '"') {
            at = strchr(at + 1, '"');
        } else if (isalpha((unsigned char)*at)) {
            const char *word = at;
            while (isalpha((unsigned char)at[1]) || at[1] == '_')
                at++;
            named = node_named(word, (size_t)(at + 1 - word));
            /* A geodetic system has angles only if its axes are ellipsoidal. */
            codes.has_angles |= named == GEOGRAPHIC || named == ELLIPSOIDAL;
        } else if (*at == '[' || *at == '(') {
            if (named == IDENTIFIER)
                identify(&codes, open[depth], code_at(at + 1));
            codes.has_feet |= named == UNIT && is_foot(at + 1);
            if (named == PROJECTED) {
                codes.horizontal = 0;
                codes.projected = true;
            }
            if (++depth == GM_COUNT_OF(open))
                return (gm_wkt){0};
            open[depth] = named;
            named = OTHER;
        } else if ((*at == ']' || *at == ')') && depth > 0) {
            depth--;
        }
    }
    return codes;
}
