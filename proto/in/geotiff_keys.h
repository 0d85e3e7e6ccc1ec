/* proto/in/geotiff_keys.h: the numbers of GeoTIFF's keys (OGC 19-008), which LAS files hold too. */
#pragma once

/* A TIFF's tags, and a LAS file's records. */
enum { GM_TAG_GEO_KEYS = 34735, GM_TAG_GEO_DOUBLES = 34736, GM_TAG_GEO_ASCII = 34737 };

enum {
    GM_KEY_MODEL = 1024,
    GM_KEY_RASTER = 1025,
    GM_KEY_GEOGRAPHIC = 2048,
    GM_KEY_PROJECTED = 3072,
    GM_KEY_PROJECTED_CITATION = 3073,
    GM_KEY_PROJECTION_METHOD = 3075,
    GM_KEY_LINEAR_UNIT = 3076,
    GM_KEY_VERTICAL = 4096,
    GM_KEY_VERTICAL_UNIT = 4099,
};

/* Their values. */
enum {
    GM_MODEL_PROJECTED = 1,
    GM_MODEL_GEOGRAPHIC = 2,
    GM_PIXEL_IS_AREA = 1,
    GM_FOOT = 9002,
    GM_LAST_FOOT = 9006, /* The US survey foot and older ones lie between. */
    GM_USER_DEFINED = 32767,
};
