#include "engine/zones.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#define FARTHEST_POINT 1e12

static size_t size_of(const gm_zone *zone)
{
    return sizeof *zone + zone->ring_count * sizeof(uint64_t) + zone->point_count * sizeof(double[2]);
}

gm_box gm_zone_box(const gm_zone *zone)
{
    const double *point = gm_zone_points(zone);
    gm_box box = {point[0], point[1], point[0], point[1]};
    for (uint32_t i = 0; i < zone->point_count; i++, point += 2)
        box = (gm_box){GM_MIN(box.xmin, point[0]), GM_MIN(box.ymin, point[1]), GM_MAX(box.xmax, point[0]),
                       GM_MAX(box.ymax, point[1])};
    return box;
}

bool gm_check_zone_id(const char *id, gm_error *err)
{
    size_t length = strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return (length && length <= GM_LONGEST_ZONE_ID && !id[length] && *id != '.') ||
           gm_fail(err, GM_BAD_INPUT,
                   "a zone's id has 1 to %d ASCII letters, digits, '_', '-' and '.', and does not start with "
                   "a dot",
                   GM_LONGEST_ZONE_ID);
}

static bool check_ring(const double *points, size_t count, gm_error *err)
{
    if (count < 4)
        return gm_fail(err, GM_BAD_INPUT,
                       "it has %zu positions, and needs at least 4: three corners, and the first again",
                       count);
    for (size_t i = 0; i < 2 * count; i++)
        if (!(fabs(points[i]) <= FARTHEST_POINT))
            return gm_fail(err, GM_BAD_INPUT, "position %zu must be finite, and within %g of 0", i / 2,
                           FARTHEST_POINT);
    return (points[0] == points[2 * count - 2] && points[1] == points[2 * count - 1]) ||
           gm_fail(err, GM_BAD_INPUT, "it is not closed; end it with its first position again");
}

static bool check_zone(const gm_zone *zone, gm_error *err)
{
    size_t done = 0;
    for (uint32_t ring = 0; ring < zone->ring_count; ring++) {
        uint64_t count = gm_zone_rings(zone)[ring];
        if (count > zone->point_count - done)
            return gm_fail(err, GM_BAD_INPUT, "a ring is longer than its polygon");
        if (!check_ring(gm_zone_points(zone) + 2 * done, count, err))
            return gm_fail_at(err, "ring %u", ring);
        done += count;
    }
    return done && done == zone->point_count ? gm_check_zone_id(zone->id, err)
                                             : gm_fail(err, GM_BAD_INPUT, "the polygon has no ring");
}

bool gm_zone_make(const char *id, const gm_buffer *rings, const gm_buffer *points, gm_buffer *zone,
                  gm_error *err)
{
    gm_zone head = {.ring_count = (uint32_t)(rings->size / sizeof(uint64_t)),
                    .point_count = (uint32_t)(points->size / sizeof(double[2]))};
    snprintf(head.id, sizeof head.id, "%s", id);
    return gm_buffer_append(zone, &head, sizeof head, err) &&
           gm_buffer_append(zone, rings->bytes, rings->size, err) &&
           gm_buffer_append(zone, points->bytes, points->size, err) &&
           check_zone((const gm_zone *)zone->bytes, err);
}

gm_zones *gm_zones_hold(gm_zones *zones)
{
    if (zones)
        zones->holders++;
    return zones;
}

void gm_zones_release(gm_zones *zones)
{
    if (!zones || --zones->holders)
        return;
    gm_buffer_free(&zones->bytes);
    free(zones);
}

const gm_zone *gm_zones_next(const gm_zones *zones, const gm_zone *zone)
{
    if (!zones)
        return NULL;
    size_t offset = zone ? (size_t)((const uint8_t *)zone - zones->bytes.bytes) + size_of(zone) : 0;
    return offset < zones->bytes.size ? (const gm_zone *)(zones->bytes.bytes + offset) : NULL;
}

static const gm_zone *find(const gm_zones *zones, const char *id)
{
    GM_EACH_ZONE(zone, zones)
        if (strcmp(zone->id, id) == 0)
            return zone;
    return NULL;
}

const gm_zone *gm_zones_find(const gm_zones *zones, const char *id, gm_error *err)
{
    const gm_zone *zone = find(zones, id);
    if (!zone)
        gm_fail(err, GM_NOT_FOUND, "the map has no zone %.100s; GET /v1/maps/NAME/zones lists them", id);
    return zone;
}

/* Makes the set the caller's alone. */
static bool unshare(gm_zones **zones, gm_error *err)
{
    gm_zones *shared = *zones, *own = GM_NEW(gm_zones, err, .holders = 1);
    bool ok = own && (!shared || gm_buffer_append(&own->bytes, shared->bytes.bytes, shared->bytes.size, err));
    if (ok && shared) {
        own->count = shared->count;
        own->points = shared->points;
    }
    gm_zones_release(shared);
    *zones = own;
    return ok;
}

static void erase(gm_zones *own, const gm_zone *zone)
{
    if (!zone)
        return;
    size_t size = size_of(zone), offset = (size_t)((const uint8_t *)zone - own->bytes.bytes);
    own->count--;
    own->points -= zone->point_count;
    own->bytes.size -= size;
    memmove(own->bytes.bytes + offset, own->bytes.bytes + offset + size, own->bytes.size - offset);
}

static bool insert(gm_zones *own, const gm_zone *zone, const char *id, gm_error *err)
{
    if (own->count == GM_MOST_ZONES || own->points + zone->point_count > GM_MOST_ZONE_POINTS)
        return gm_fail(err, GM_TOO_LARGE,
                       "a map has at most %d zones, with %d positions in all; delete some, or simplify them",
                       GM_MOST_ZONES, GM_MOST_ZONE_POINTS);
    size_t size = size_of(zone), offset = 0;
    for (const gm_zone *at = gm_zones_next(own, NULL); at && strcmp(at->id, id) < 0;
         at = gm_zones_next(own, at))
        offset += size_of(at);
    if (!gm_buffer_reserve(&own->bytes, size, err))
        return false;
    uint8_t *place = own->bytes.bytes + offset;
    memmove(place + size, place, own->bytes.size - offset);
    gm_zone *copy = memcpy(place, zone, size);
    memset(copy->id, 0, sizeof copy->id);
    snprintf(copy->id, sizeof copy->id, "%s", id);
    own->bytes.size += size;
    own->count++;
    own->points += zone->point_count;
    return true;
}

bool gm_zones_put(gm_zones **zones, const gm_zone *zone, gm_error *err)
{
    if (!unshare(zones, err))
        return false;
    erase(*zones, find(*zones, zone->id));
    return insert(*zones, zone, zone->id, err);
}

bool gm_zones_remove(gm_zones **zones, const char *id, gm_error *err)
{
    if (!gm_zones_find(*zones, id, err) || !unshare(zones, err))
        return false;
    erase(*zones, find(*zones, id));
    return true;
}

/* The new id follows from the shape, so merging the same state again adds nothing. */
static bool merge_one(gm_zones *own, const gm_zone *zone, gm_warnings *warnings, gm_error *err)
{
    const uint8_t *shape = (const uint8_t *)zone + sizeof zone->id;
    size_t size = size_of(zone) - sizeof zone->id;
    uint32_t mark = (uint32_t)crc32(0, shape, (unsigned)size);
    char id[sizeof zone->id];
    memcpy(id, zone->id, sizeof id);
    for (const gm_zone *held; (held = find(own, id)); mark++) {
        if (size_of(held) == size_of(zone) && memcmp((const uint8_t *)held + sizeof id, shape, size) == 0)
            return true;
        snprintf(id, sizeof id, "%.*s.%08x", GM_LONGEST_ZONE_ID - 9, zone->id, mark);
    }
    if (strcmp(id, zone->id) != 0)
        gm_warn(warnings, "the map has another zone %s, so the state's was added as %s", zone->id, id);
    return insert(own, zone, id, err);
}

bool gm_zones_merge(gm_zones **zones, const gm_zones *others, gm_warnings *warnings, gm_error *err)
{
    bool ok = !others || unshare(zones, err);
    GM_EACH_ZONE(zone, others)
        ok = ok && merge_one(*zones, zone, warnings, err);
    return ok;
}

bool gm_zones_keep_near(gm_zones **zones, gm_box box, gm_error *err)
{
    gm_zones *all = *zones;
    *zones = NULL;
    bool ok = unshare(zones, err);
    GM_EACH_ZONE(zone, all)
        if (ok && gm_boxes_meet(gm_zone_box(zone), box))
            ok = insert(*zones, zone, zone->id, err);
    gm_zones_release(all);
    return ok;
}

bool gm_zones_read(gm_zones **zones, const void *bytes, size_t size, gm_error *err)
{
    if (!size)
        return true;
    if (!unshare(zones, err) || !gm_buffer_append(&(*zones)->bytes, bytes, size, err))
        return false;
    gm_zones *own = *zones;
    const char *last = "";
    GM_EACH_ZONE(zone, own) {
        if (size < sizeof *zone || size < size_of(zone) || zone->id[GM_LONGEST_ZONE_ID] ||
            strcmp(last, zone->id) >= 0 || ++own->count > GM_MOST_ZONES ||
            (own->points += zone->point_count) > GM_MOST_ZONE_POINTS)
            return gm_fail(err, GM_BAD_INPUT, "a zone is cut off or out of place");
        if (!check_zone(zone, err))
            return false;
        size -= size_of(zone);
        last = zone->id;
    }
    return true;
}
