#include "engine/store/tile_codec.h"

#include <stdlib.h>
#include <zstd.h>

#include "engine/store/prediction.h"

enum { LEVEL = 1, PRESENCE_BYTES = GM_TILE_CELLS / 8, LONGEST_NAME = 31, WORD = 4 };

static const char magic[4] = {'G', 'M', 'T', '2'};

/* Channels' checks take their own types. */
#define DEFINE_CHECK(name, type, check, ...)                                                                 \
    static bool check_##name(const void *cell)                                                               \
    {                                                                                                        \
        _Static_assert(sizeof(type) % WORD == 0, "a channel's cell must be whole 32-bit words");             \
        bool (*typed)(const type *) = check;                                                                 \
        return typed && typed(cell);                                                                         \
    }
GM_CHANNELS(DEFINE_CHECK)

#define ROW(name, type, check, ...)                                                                          \
    {#name, offsetof(gm_host_tile, name), check_##name, _Generic((check), void * : false, default : true)},
static const struct {
    const char *name;
    size_t offset;
    bool (*is_sound)(const void *cell);
    bool is_stored;
} channels[] = {GM_CHANNELS(ROW)};

/* What comes before a channel's cells. */
typedef struct {
    char name[LONGEST_NAME + 1];
    uint32_t cell_size;
    uint8_t present[PRESENCE_BYTES];
} section;

/* Room for a tile's bytes before compression. */
enum { PLAIN_ROOM = sizeof(gm_tile_place) + GM_CHANNEL_COUNT * sizeof(section) + sizeof(gm_host_tile) };

gm_planes gm_host_tile_planes(gm_host_tile *tile)
{
    gm_planes planes;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        planes.of[channel] = (char *)tile + channels[channel].offset;
    return planes;
}

unsigned gm_stored_channels(void)
{
    unsigned stored = 0;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        stored |= (unsigned)channels[channel].is_stored << channel;
    return stored;
}

static bool has_points(const gm_host_tile *tile, size_t cell)
{
    return (tile->channels & GM_CHANNEL(estimate)) && gm_estimate_exists(&tile->estimate[cell]);
}

void gm_host_tile_cap_times(gm_host_tile *tile, double now)
{
    for (uint32_t cell = 0; cell < GM_TILE_CELLS; cell++)
        gm_cap_times(tile->channels & GM_CHANNEL(estimate) ? &tile->estimate[cell] : NULL,
                     tile->channels & GM_CHANNEL(sight) ? &tile->sight[cell] : NULL,
                     fmax(now, -GM_STAMP_LIMIT));
}

void gm_host_tile_times(const gm_host_tile *tile, double *oldest, double *newest)
{
    *oldest = HUGE_VAL, *newest = -HUGE_VAL;
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++) {
        if (has_points(tile, cell)) {
            *oldest = GM_MIN(*oldest, tile->estimate[cell].seen);
            *newest = GM_MAX(*newest, tile->estimate[cell].seen);
        }
        if ((tile->channels & GM_CHANNEL(sight)) && tile->sight[cell].lowest) {
            *oldest = GM_MIN(*oldest, tile->sight[cell].seen);
            *newest = GM_MAX(*newest, tile->sight[cell].seen);
        }
    }
}

static bool is_empty(const uint8_t *cell, size_t size)
{
    return !cell[0] && memcmp(cell, cell + 1, size - 1) == 0;
}

static size_t list_cells(const uint8_t present[PRESENCE_BYTES], uint16_t cells[GM_TILE_CELLS])
{
    size_t count = 0;
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++) {
        cells[count] = (uint16_t)cell;
        count += present[cell / 8] >> cell % 8 & 1;
    }
    return count;
}

/* Byte 0 of every cell, then byte 1, and so on: neighbours share their high bytes, which then compress. */
static uint8_t *spread(uint8_t *to, const uint8_t *plane, size_t size, const uint16_t *cells, size_t count)
{
    for (size_t at = 0; at < size; at += WORD, to += WORD * count) {
        uint32_t words[GM_TILE_CELLS];
        for (size_t i = 0; i < count; i++)
            memcpy(&words[i], plane + cells[i] * size + at, WORD);
        for (size_t byte = 0; byte < WORD; byte++)
            for (size_t i = 0; i < count; i++)
                to[byte * count + i] = (uint8_t)(words[i] >> 8 * byte);
    }
    return to;
}

static uint8_t *flatten(const gm_host_tile *tile, int channel, uint8_t *to)
{
    const uint8_t *plane = (const uint8_t *)tile + channels[channel].offset;
    section head = {.cell_size = (uint32_t)gm_channel_size(channel)};
    strncpy(head.name, channels[channel].name, LONGEST_NAME);
    bool is_of_points = GM_ALL_POINT_CHANNELS >> channel & 1;
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
        if ((!is_of_points || has_points(tile, cell)) &&
            !is_empty(plane + cell * head.cell_size, head.cell_size))
            head.present[cell / 8] |= 1 << cell % 8;
    uint16_t cells[GM_TILE_CELLS];
    size_t count = list_cells(head.present, cells);
    return count ? spread(mempcpy(to, &head, sizeof head), plane, head.cell_size, cells, count) : to;
}

enum {
    CORE = GM_CHANNEL(stats) | GM_CHANNEL(details)
}; /* What operations count on, where there are points. */

bool gm_tile_encode(gm_host_tile *tile, gm_tile_place place, gm_buffer *bytes, gm_error *err)
{
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
        if (has_points(tile, cell))
            gm_take_out_predicted(&tile->stats[cell], &tile->details[cell], &tile->estimate[cell]);
    uint8_t *plain = malloc(PLAIN_ROOM + sizeof magic + ZSTD_COMPRESSBOUND(PLAIN_ROOM));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size = SIZE_MAX;
    if (plain && context) {
        uint8_t *end = mempcpy(plain, &place, sizeof place);
        for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
            end = tile->channels >> channel & 1 ? flatten(tile, channel, end) : end;
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, mempcpy(plain + PLAIN_ROOM, magic, sizeof magic),
                              ZSTD_COMPRESSBOUND(PLAIN_ROOM), plain, (size_t)(end - plain));
    }
    bool ok = plain && !ZSTD_isError(size)
                  ? gm_buffer_append(bytes, plain + PLAIN_ROOM, sizeof magic + size, err)
                  : gm_out_of_memory(err);
    ZSTD_freeCCtx(context);
    free(plain);
    return ok;
}

typedef struct {
    const uint8_t *at, *end;
} cursor;

/* NULL if too few are left. */
static const uint8_t *take(cursor *in, size_t size)
{
    return size <= (size_t)(in->end - in->at) ? (in->at += size) - size : NULL;
}

/* A cell that was stored shorter than its channel's now ends in zeros. */
static bool collect(cursor *in, const uint8_t *present, size_t stored_size, int channel, gm_host_tile *tile)
{
    uint16_t cells[GM_TILE_CELLS];
    size_t count = list_cells(present, cells), size = gm_channel_size(channel);
    const uint8_t *from = take(in, count * stored_size);
    if (!from || stored_size > size || stored_size % WORD || (tile->channels >> channel & 1))
        return false;
    uint8_t *plane = memset((char *)tile + channels[channel].offset, 0, GM_TILE_CELLS * size);
    for (size_t at = 0; at < stored_size; at += WORD, from += WORD * count) {
        uint32_t words[GM_TILE_CELLS];
        for (size_t i = 0; i < count; i++)
            words[i] = from[i] | from[count + i] << 8 | from[2 * count + i] << 16 |
                       (uint32_t)from[3 * count + i] << 24;
        for (size_t i = 0; i < count; i++)
            memcpy(plane + cells[i] * size + at, &words[i], WORD);
    }
    tile->channels |= 1U << channel;
    return true;
}

static bool read_format_1(cursor *in, gm_host_tile *tile)
{
    const uint8_t *present = take(in, PRESENCE_BYTES);
    return present && collect(in, present, 56, GM_CHANNEL_stats, tile) &&
           collect(in, present, 64, GM_CHANNEL_details, tile) &&
           collect(in, present, 40, GM_CHANNEL_estimate, tile) && in->at == in->end;
}

static bool read_sections(cursor *in, gm_host_tile *tile, gm_error *err)
{
    while (in->at < in->end) {
        section head;
        const uint8_t *bytes = take(in, sizeof head);
        if (!bytes)
            return false;
        memcpy(&head, bytes, sizeof head);
        int channel = 0;
        while (channel < GM_CHANNEL_COUNT &&
               strncmp(channels[channel].name, head.name, sizeof head.name) != 0)
            channel++;
        if (channel == GM_CHANNEL_COUNT)
            return gm_fail(err, GM_BAD_INPUT,
                           "a tile has the channel '%.32s', from a newer gridmapd; upgrade this one",
                           head.name);
        if (!collect(in, head.present, head.cell_size, channel, tile))
            return false;
    }
    for (size_t cell = 0; (tile->channels & CORE) == CORE && cell < GM_TILE_CELLS; cell++)
        if (has_points(tile, cell))
            gm_put_back_predicted(&tile->stats[cell], &tile->details[cell], &tile->estimate[cell]);
    return true;
}

static bool is_sound(const gm_host_tile *tile)
{
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++) {
        const uint8_t *cell = (const uint8_t *)tile + channels[channel].offset;
        size_t size = gm_channel_size(channel);
        for (size_t i = 0; (tile->channels >> channel & 1) && i < GM_TILE_CELLS; i++, cell += size)
            if (!is_empty(cell, size) && !channels[channel].is_sound(cell))
                return false;
    }
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
        if (has_points(tile, cell) &&
            ((tile->channels & CORE) != CORE || !tile->details[cell].top || !tile->stats[cell].count ||
             tile->details[cell].intensity_count > tile->stats[cell].count))
            return false;
    return true;
}

bool gm_tile_decode(const void *bytes, size_t size, gm_tile_place place, gm_host_tile *tile, gm_error *err)
{
    uint8_t *plain = malloc(PLAIN_ROOM);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    bool ok = (plain && context) || gm_out_of_memory(err);
    if (ok) {
        size_t skipped = size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0 ? sizeof magic : 0;
        size = ZSTD_decompressDCtx(context, plain, PLAIN_ROOM, (const char *)bytes + skipped, size - skipped);
        cursor in = {plain, plain + (ZSTD_isError(size) ? 0 : size)};
        const uint8_t *own_place = take(&in, sizeof place);
        gm_error cause = {0};
        tile->channels = 0;
        ok = own_place && memcmp(own_place, &place, sizeof place) == 0 &&
             (skipped ? read_sections(&in, tile, &cause) : read_format_1(&in, tile)) && is_sound(tile);
        if (cause.status)
            *err = cause;
        else if (!ok)
            gm_fail(err, GM_BAD_INPUT, "tile %jd,%jd is damaged", (intmax_t)place.x, (intmax_t)place.y);
    }
    ZSTD_freeDCtx(context);
    free(plain);
    return ok;
}

bool gm_tile_decode_stored(const void *bytes, size_t size, gm_tile_place place, gm_host_tile *tile,
                           gm_error *err)
{
    if (gm_tile_decode(bytes, size, place, tile, err))
        return true;
    if (err->status == GM_BAD_INPUT)
        err->status = GM_INTERNAL;
    return gm_fail_at(err, "in the map's file");
}
