#include "proto/in/crs_wkt.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_SYSTEM = 16384 };

static const char blanks[] = " \t\r\n";
static const char projected[] = " PROJCS PROJCRS PROJECTEDCRS ";
static const char horizontal[] =
    " PROJCS PROJCRS PROJECTEDCRS GEOGCS GEOGCRS GEOGRAPHICCRS GEODCRS GEOCCS LOCAL_CS ENGCRS ";
static const char vertical[] = " VERT_CS VERTCS VERTCRS VERTICALCRS ";

/* The first node that has one of the keywords, outside quotes; else the text's end. */
static const char *find_node(const char *at, const char *keywords)
{
    for (bool quoted = false; *at; at++) {
        char word[20] = " ";
        size_t length = 0;
        quoted ^= *at == '"';
        while (!quoted && (isalpha((unsigned char)at[length]) || at[length] == '_'))
            length++;
        if (!length)
            continue;
        char next = at[length + strspn(at + length, blanks)];
        if (length < sizeof word - 2 && (next == '[' || next == '(')) {
            *(char *)mempcpy(word + 1, at, length) = ' ';
            if (strcasestr(keywords, word))
                return at;
        }
        at += length - 1;
    }
    return at;
}

static const char *find_last_node(const char *at, const char *end, const char *keywords)
{
    const char *last = NULL;
    for (; (at = find_node(at, keywords)) < end; at += strcspn(at, "[("))
        last = at;
    return last;
}

static gm_crs_parts parse(PJ_CONTEXT *proj, const char *wkt)
{
    return gm_parts_of(proj,
                       proj_create_from_wkt(proj, wkt, (const char *[]){"STRICT=NO", NULL}, NULL, NULL));
}

/* Up to the bracket that closes the node. If `end` comes first, those that are missing are added. */
static gm_crs_parts parse_node(PJ_CONTEXT *proj, const char *node, const char *end)
{
    char text[LONGEST_SYSTEM];
    size_t size = 0, depth = 0;
    for (bool quoted = false, closed = false; node < end && !closed && size + depth + 2 < sizeof text;
         node++) {
        quoted ^= *node == '"';
        depth += !quoted && strchr("[(", *node);
        closed = !quoted && strchr("])", *node) && --depth == 0;
        text[size++] = *node;
    }
    while (size && strchr(", \t\r\n", text[size - 1]))
        size--;
    memset(text + size, ']', depth);
    text[size + depth] = '\0';
    return size ? parse(proj, text) : (gm_crs_parts){0};
}

/* Of a system that is garbled or only sketched: the code that it ends in, and a unit that is a foot. */
static gm_crs_parts salvage(PJ_CONTEXT *proj, const char *node, const char *end)
{
    gm_crs_parts parts = {0};
    const char *id = find_last_node(node, end, " AUTHORITY ID "), *before = id;
    const char *unit = find_last_node(node, end, " UNIT LENGTHUNIT ");
    while (before > node && strchr(", \t\r\n", *--before)) {
    }
    /* One that follows a number is a unit's. */
    const char *authority = id && !isdigit((unsigned char)*before) ? strchr(id, '"') : NULL;
    if (authority && strncasecmp(authority, "\"EPSG\"", 6) == 0) {
        char *rest;
        unsigned long code = strtoul(authority + 6 + strspn(authority + 6, "\", \t\r\n"), &rest, 10);
        if (code <= GM_MAX_EPSG && rest + strspn(rest, "\"]), \t\r\n") >= end)
            parts = gm_parts_of_code(proj, (uint32_t)code, GM_PROJECTED);
        if ((parts.horizontal.kind == GM_PROJECTED) != (find_node(node, projected) == node))
            gm_parts_free(&parts);
    }
    const char *comma = unit ? strchr(unit, ',') : NULL;
    double length = comma ? gm_exact_unit(strtod(comma + 1, NULL)) : 0;
    if (length == GM_FOOT || length == GM_US_FOOT)
        gm_part_set_unit(proj, &parts.horizontal, length);
    return parts;
}

gm_crs_parts gm_parts_of_wkt(PJ_CONTEXT *proj, const char *wkt)
{
    if (!wkt)
        return (gm_crs_parts){0};
    gm_crs_parts parts = parse(proj, wkt);
    /* What follows TARGETCRS is a system to convert to, not this one. */
    const char *end = wkt + strlen(wkt), *first = find_node(wkt, horizontal),
               *upright = find_node(wkt, vertical);
    if (!parts.horizontal.object && first < find_node(wkt, " TARGETCRS ")) {
        const char *limit = upright > first ? upright : end;
        gm_parts_free(&parts);
        parts = parse_node(proj, first, limit);
        if (!parts.horizontal.object)
            parts = salvage(proj, first, limit);
    }
    /* Some writers put it inside the horizontal system, where PROJ passes over it. */
    if (!parts.vertical.object && upright < end) {
        gm_crs_parts more = parse_node(proj, upright, end);
        if (more.vertical.object)
            gm_part_move(&parts.vertical, &more.vertical);
        gm_parts_free(&more);
    }
    return parts;
}
