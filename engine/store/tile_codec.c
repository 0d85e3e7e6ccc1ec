#include "engine/store/tile_codec.h"

#include <stdlib.h>
#include <zstd.h>

enum {
    STATS_BYTES = 56, /* Without the padding. */
    DETAILS_BYTES = 64,
    ESTIMATE_BYTES = 40,
    CELL_BYTES = STATS_BYTES + DETAILS_BYTES + ESTIMATE_BYTES,
    LEVEL = 1,
};

/* Stored files hold these structs as they are. Changing one takes a new format version, and a migration. */
_Static_assert(offsetof(gm_stats, padding) == STATS_BYTES && sizeof(gm_details) == DETAILS_BYTES &&
                   sizeof(gm_estimate) == ESTIMATE_BYTES,
               "the stored cell has changed");

/* Byte 0 of every cell, then byte 1, and so on: neighbours share their high bytes, which then compress. */
typedef struct {
    gm_tile_place place;
    uint8_t present[GM_TILE_CELLS / 8];
    uint8_t planes[CELL_BYTES * GM_TILE_CELLS];
} plain_tile;

static void spread(uint8_t *to, size_t step, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i * step] = ((const uint8_t *)from)[i];
}

static void collect(void *to, const uint8_t *from, size_t step, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = from[i * step];
}

static size_t flatten(const gm_tile *tile, plain_tile *plain)
{
    uint16_t cells[GM_TILE_CELLS];
    size_t count = 0;
    memset(plain->present, 0, sizeof plain->present);
    for (int i = 0; i < GM_TILE_CELLS; i++) {
        if (tile->estimates[i].version) {
            plain->present[i / 8] |= 1 << i % 8;
            cells[count++] = (uint16_t)i;
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t *to = plain->planes + i;
        spread(to, count, &tile->stats[cells[i]], STATS_BYTES);
        spread(to + count * STATS_BYTES, count, &tile->details[cells[i]], DETAILS_BYTES);
        spread(to + count * (STATS_BYTES + DETAILS_BYTES), count, &tile->estimates[cells[i]], ESTIMATE_BYTES);
    }
    return offsetof(plain_tile, planes) + count * CELL_BYTES;
}

bool gm_tile_encode(const gm_tile *tile, gm_tile_place place, gm_buffer *bytes, gm_error *err)
{
    plain_tile *plain = malloc(sizeof *plain + ZSTD_COMPRESSBOUND(sizeof *plain));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size = SIZE_MAX;
    if (plain && context) {
        plain->place = place;
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, plain + 1, ZSTD_COMPRESSBOUND(sizeof *plain), plain,
                              flatten(tile, plain));
    }
    bool ok =
        plain && !ZSTD_isError(size) ? gm_buffer_append(bytes, plain + 1, size, err) : gm_out_of_memory(err);
    ZSTD_freeCCtx(context);
    free(plain);
    return ok;
}

static bool spans(uint64_t low, uint64_t high, double limit)
{
    return -limit < gm_from_key(~low) && gm_from_key(~low) <= gm_from_key(high) && gm_from_key(high) < limit;
}

static bool is_possible(const gm_stats *stats, const gm_details *details, const gm_estimate *estimate)
{
    static const gm_stats no_stats;
    static const gm_details no_details;
    if (!gm_estimate_exists(estimate))
        return gm_bits_of(estimate->variance) == 0 && !memcmp(stats, &no_stats, sizeof no_stats) &&
               !memcmp(details, &no_details, sizeof no_details);
    return stats->count > 0 && stats->count < 1ULL << 62 && details->intensity_count <= stats->count &&
           spans(stats->low, stats->high, GM_HEIGHT_LIMIT) &&
           spans(details->bottom, details->top, GM_HEIGHT_LIMIT) &&
           (!details->top_intensity || fabs(gm_from_key(details->top_intensity)) < GM_VALUE_LIMIT) &&
           (!details->top_color || details->top_color >> 24 == 1) && (details->slabs & 1) &&
           fabs(estimate->height) <= GM_HEIGHT_LIMIT && estimate->variance < 1e30 &&
           fabs(estimate->seen) <= GM_STAMP_LIMIT;
}

static bool unflatten(const plain_tile *plain, size_t size, gm_tile *tile)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof plain->present; i++)
        count += (size_t)__builtin_popcount(plain->present[i]);
    if (size != offsetof(plain_tile, planes) + count * CELL_BYTES)
        return false;
    memset(tile, 0, sizeof *tile);
    const uint8_t *from = plain->planes;
    for (int i = 0; i < GM_TILE_CELLS; i++) {
        if (!(plain->present[i / 8] >> i % 8 & 1))
            continue;
        collect(&tile->stats[i], from, count, STATS_BYTES);
        collect(&tile->details[i], from + count * STATS_BYTES, count, DETAILS_BYTES);
        collect(&tile->estimates[i], from + count * (STATS_BYTES + DETAILS_BYTES), count, ESTIMATE_BYTES);
        if (!is_possible(&tile->stats[i], &tile->details[i], &tile->estimates[i]))
            return false;
        from++;
    }
    return true;
}

bool gm_tile_decode(const void *bytes, size_t size, gm_tile_place place, gm_tile *tile, gm_error *err)
{
    plain_tile *plain = malloc(sizeof *plain);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    bool ok = plain && context;
    if (ok) {
        size = ZSTD_decompressDCtx(context, plain, sizeof *plain, bytes, size);
        ok = (!ZSTD_isError(size) && size >= offsetof(plain_tile, planes) && plain->place.x == place.x &&
              plain->place.y == place.y && unflatten(plain, size, tile)) ||
             gm_fail(err, GM_BAD_INPUT, "tile %jd,%jd is damaged", (intmax_t)place.x, (intmax_t)place.y);
    } else {
        gm_out_of_memory(err);
    }
    ZSTD_freeDCtx(context);
    free(plain);
    return ok;
}

bool gm_tile_decode_stored(const void *bytes, size_t size, gm_tile_place place, gm_tile *tile, gm_error *err)
{
    if (gm_tile_decode(bytes, size, place, tile, err))
        return true;
    if (err->status == GM_BAD_INPUT)
        err->status = GM_INTERNAL;
    return gm_fail_at(err, "in the map's file");
}
