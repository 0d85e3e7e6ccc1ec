/* proto/geojson.h: zones as GeoJSON (RFC 7946), in the map's own frame. */
#pragma once

#include "engine/zones.h"
#include "proto/document.h"

/* Fills an empty buffer with a gm_zone, from a Polygon or a Feature that has one. */
bool gm_zone_from_json(const char *id, const char *text, size_t size, gm_buffer *zone, gm_error *err);
/* A Feature, and a FeatureCollection. */
bool gm_encode_zone(const gm_zone *zone, gm_rope *body, gm_error *err);
bool gm_encode_zones(const gm_zones *zones, gm_rope *body, gm_error *err);
