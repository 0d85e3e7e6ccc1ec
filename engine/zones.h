/* engine/zones.h: a map's keep-out zones. A set never changes once it is shared, and is counted by reference.
 * NULL is the empty set. Its bytes are also what is stored and exported; see docs/file-format.md. */
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "grid/geometry/geometry.h"

enum { GM_LONGEST_ZONE_ID = 100, GM_MOST_ZONES = 1024, GM_MOST_ZONE_POINTS = 65536 /* In all of a map's. */ };

/* The number of points of each ring follows, as uint64_t, and then the points, as x and y in the map's frame.
 * The first ring is the outline, and the others are holes. Each ends with its first point. */
typedef struct {
    char id[GM_LONGEST_ZONE_ID + 4]; /* Padded with zeros. */
    uint32_t ring_count, point_count;
} gm_zone;

enum { GM_MOST_ZONE_BYTES = GM_MOST_ZONES * sizeof(gm_zone) + GM_MOST_ZONE_POINTS * 3 * sizeof(double) };

typedef struct {
    gm_buffer bytes; /* The zones, by their ids. */
    size_t count, points;
    atomic_uint holders;
} gm_zones;

static inline const uint64_t *gm_zone_rings(const gm_zone *zone)
{
    return (const uint64_t *)(zone + 1);
}

static inline const double *gm_zone_points(const gm_zone *zone)
{
    return (const double *)(gm_zone_rings(zone) + zone->ring_count);
}

gm_box gm_zone_box(const gm_zone *zone);
bool gm_check_zone_id(const char *id, gm_error *err);
/* Fills an empty buffer with one zone, from arrays of uint64_t and of pairs of doubles. */
bool gm_zone_make(const char *id, const gm_buffer *rings, const gm_buffer *points, gm_buffer *zone,
                  gm_error *err);

gm_zones *gm_zones_hold(gm_zones *zones);
void gm_zones_release(gm_zones *zones);
/* The first with NULL; NULL after the last. */
const gm_zone *gm_zones_next(const gm_zones *zones, const gm_zone *zone);
#define GM_EACH_ZONE(zone, zones)                                                                            \
    for (const gm_zone *(zone) = gm_zones_next(zones, NULL); (zone); (zone) = gm_zones_next(zones, zone))
const gm_zone *gm_zones_find(const gm_zones *zones, const char *id, gm_error *err);

/* Each replaces the caller's hold on *zones by one on another set. After a failure, only release it. */

bool gm_zones_put(gm_zones **zones, const gm_zone *zone, gm_error *err);
bool gm_zones_remove(gm_zones **zones, const char *id, gm_error *err);
/* Loses none: of two that differ and have one id, the other set's gets a new id. */
bool gm_zones_merge(gm_zones **zones, const gm_zones *others, gm_warnings *warnings, gm_error *err);
/* Leaves those whose bounds meet the box. */
bool gm_zones_keep_near(gm_zones **zones, gm_box box, gm_error *err);
/* Into an empty set, from bytes that may be damaged. */
bool gm_zones_read(gm_zones **zones, const void *bytes, size_t size, gm_error *err);
