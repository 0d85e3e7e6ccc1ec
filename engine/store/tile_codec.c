#include "engine/store/tile_codec.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "engine/store/prediction.h"
#include "grid/sensors/layout.h"

enum { LEVEL = 1, PRESENCE_BYTES = GM_TILE_CELLS / 8, LONGEST_NAME = 31, WORD = 4 };

static const char magic[4] = {'G', 'M', 'T', '2'}, patch_magic[4] = {'G', 'M', 'P', '2'};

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

/* Room for a tile's bytes before compression, less its fields' cells. */
enum {
    PLAIN_ROOM = sizeof(gm_tile_place) + sizeof(gm_tile_changes) +
                 (GM_CHANNEL_COUNT + GM_MOST_FIELDS) * sizeof(section) + sizeof(gm_host_tile),
    MOST_FIELD_BYTES = sizeof(uint64_t) * GM_MOST_FIELDS * GM_MOST_FIELD_WORDS * GM_TILE_CELLS,
};

static size_t field_stride(const gm_field_list *fields)
{
    return gm_bytes_a_cell(gm_fields_channel(fields->rules));
}

size_t gm_host_tile_size(const gm_field_list *fields)
{
    return sizeof(gm_host_tile) + GM_TILE_CELLS * field_stride(fields);
}

gm_host_tile *gm_host_tile_in(void *memory, const gm_field_list *fields)
{
    gm_host_tile *tile = memory;
    tile->channels = 0;
    tile->is_patched = false;
    tile->field_list = fields;
    return tile;
}

gm_host_tile *gm_host_tile_new(const gm_field_list *fields, gm_error *err)
{
    void *memory = malloc(gm_host_tile_size(fields));
    if (memory)
        return gm_host_tile_in(memory, fields);
    gm_out_of_memory(err);
    return NULL;
}

gm_planes gm_host_tile_planes(gm_host_tile *tile)
{
    gm_planes planes;
    for (int channel = 0; channel < GM_CHANNEL_fields; channel++)
        planes.of[channel] = (char *)tile + channels[channel].offset;
    gm_set_plane(&planes, gm_fields_channel(tile->field_list->rules), GM_CHANNEL_fields, tile->fields);
    return planes;
}

unsigned gm_stored_channels(void)
{
    unsigned stored = 0;
    for (int channel = 0; channel < GM_CHANNEL_fields; channel++)
        stored |= (unsigned)channels[channel].is_stored << channel;
    return stored;
}

unsigned gm_channels_of_map(const gm_options *options)
{
    return gm_stored_channels() | gm_fields_channel(options->channels.rules);
}

/* What one section holds: a channel of the table, or one of the fields. */
typedef struct {
    char name[LONGEST_NAME + 1];
    uint8_t *cells;
    size_t size, stride;
    unsigned channel; /* As a set. */
    int rule;
} strand;

/* False past the last. */
static bool strand_of(gm_host_tile *tile, int number, strand *found)
{
    const gm_field_list *fields = tile->field_list;
    int field = number - GM_CHANNEL_fields;
    *found = (strand){.rule = field < 0 ? 0 : gm_rule_of(fields->rules, field)};
    if (field < 0) {
        snprintf(found->name, sizeof found->name, "%s", channels[number].name);
        found->cells = (uint8_t *)tile + channels[number].offset;
        found->size = found->stride = gm_channel_size(0, number);
        found->channel = 1U << number;
    } else if (found->rule) {
        snprintf(found->name, sizeof found->name, "%s:%s", fields->items[field].name,
                 gm_rule_name(found->rule));
        found->cells = (uint8_t *)&tile->fields[gm_words_before(fields->rules, field)];
        found->size = (size_t)gm_words_of_rule(found->rule) * sizeof(uint64_t);
        found->stride = field_stride(fields);
        found->channel = gm_fields_channel(fields->rules);
    }
    return found->cells;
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
    for (size_t at = 0; at < size; at += WORD)
        if (gm_load(cell + at, WORD, false))
            return false;
    return true;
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
static uint8_t *spread(uint8_t *to, const strand *from, size_t size, const uint16_t *cells, size_t count)
{
    for (size_t at = 0; at < size; at += WORD, to += WORD * count) {
        uint32_t words[GM_TILE_CELLS];
        for (size_t i = 0; i < count; i++)
            memcpy(&words[i], from->cells + cells[i] * from->stride + at, WORD);
        for (size_t byte = 0; byte < WORD; byte++)
            for (size_t i = 0; i < count; i++)
                to[byte * count + i] = (uint8_t)(words[i] >> 8 * byte);
    }
    return to;
}

/* Most cells have few classes, so the words that all leave empty are cut off. */
static uint32_t size_in_use(const strand *from, const uint16_t *cells, size_t count)
{
    size_t size = from->rule == GM_VOTE ? sizeof(uint64_t) : from->size;
    for (size_t i = 0; i < count; i++)
        while (size < from->size && !is_empty(from->cells + cells[i] * from->stride + size, sizeof(uint64_t)))
            size += sizeof(uint64_t);
    return (uint32_t)size;
}

typedef struct {
    uint16_t cells[GM_TILE_CELLS];
    size_t count;
} cell_list;

static uint8_t *flatten(const strand *from, const cell_list *wanted, uint8_t *to)
{
    section head = {0};
    memcpy(head.name, from->name, sizeof head.name);
    uint16_t cells[GM_TILE_CELLS];
    size_t count = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        uint16_t cell = cells[count] = wanted->cells[i];
        bool is_present = !is_empty(from->cells + cell * from->stride, from->size);
        head.present[cell / 8] |= is_present << cell % 8;
        count += is_present;
    }
    head.cell_size = size_in_use(from, cells, count);
    return count ? spread(mempcpy(to, &head, sizeof head), from, head.cell_size, cells, count) : to;
}

static uint8_t *flatten_tile(gm_host_tile *tile, const gm_tile_changes *changes, uint8_t *to)
{
    cell_list estimates, sights, with_points;
    estimates.count = list_cells(changes->points, estimates.cells);
    sights.count = list_cells(changes->sights, sights.cells);
    with_points.count = 0;
    for (size_t i = 0; i < estimates.count; i++) {
        uint16_t cell = estimates.cells[i];
        if (!has_points(tile, cell))
            continue;
        with_points.cells[with_points.count++] = cell;
        gm_take_out_predicted(&tile->stats[cell], &tile->details[cell], &tile->estimate[cell]);
    }
    strand from;
    for (int i = 0; strand_of(tile, i, &from); i++) {
        bool is_of_points = from.rule || (from.channel & GM_ALL_POINT_CHANNELS);
        if (tile->channels & from.channel)
            to = flatten(&from,
                         is_of_points            ? &with_points
                         : i == GM_CHANNEL_sight ? &sights
                                                 : &estimates,
                         to);
    }
    return to;
}

/* What operations count on, where there are points. */
enum { CORE = GM_CHANNEL(stats) | GM_CHANNEL(details) };

/* The frame's own checksum covers only what it unpacks to, and a damaged bit of a code table may not change
 * that. */
static bool append_checked(gm_buffer *bytes, const uint8_t *packed, size_t size, gm_error *err)
{
    uint32_t checksum = libdeflate_crc32(0, packed, size);
    return gm_buffer_reserve(bytes, size + sizeof checksum, err) &&
           gm_buffer_append(bytes, packed, size, err) &&
           gm_buffer_append(bytes, &checksum, sizeof checksum, err);
}

/* The size of the frame that starts at an offset; 0 unless a right checksum, or nothing, follows it. */
static size_t checked_frame_size(const uint8_t *bytes, size_t size, size_t start)
{
    size_t frame = ZSTD_findFrameCompressedSize(bytes + start, size - start);
    if (ZSTD_isError(frame))
        return 0;
    size_t end = start + frame;
    uint32_t checksum = libdeflate_crc32(0, bytes, end);
    return end == size || (size - end == sizeof checksum && !memcmp(bytes + end, &checksum, sizeof checksum))
               ? frame
               : 0;
}

size_t gm_tile_piece_size(const void *bytes, size_t size)
{
    size_t frame = size > sizeof magic
                       ? ZSTD_findFrameCompressedSize((const char *)bytes + sizeof magic, size - sizeof magic)
                       : SIZE_MAX;
    return ZSTD_isError(frame) ? size : GM_MIN(size, sizeof magic + frame + sizeof(uint32_t));
}

bool gm_tile_encode(gm_host_tile *tile, gm_tile_place place, const gm_tile_changes *changes, gm_buffer *bytes,
                    gm_error *err)
{
    gm_tile_changes all;
    memset(&all, UINT8_MAX, sizeof all);
    size_t room = PLAIN_ROOM + GM_TILE_CELLS * field_stride(tile->field_list);
    uint8_t *plain = malloc(room + sizeof magic + ZSTD_compressBound(room));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t size = SIZE_MAX;
    if (plain && context) {
        uint8_t *end = mempcpy(plain, &place, sizeof place);
        end = changes ? flatten_tile(tile, changes, mempcpy(end, changes, sizeof *changes))
                      : flatten_tile(tile, &all, end);
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, mempcpy(plain + room, changes ? patch_magic : magic, sizeof magic),
                              ZSTD_compressBound(room), plain, (size_t)(end - plain));
    }
    bool ok = plain && !ZSTD_isError(size) ? append_checked(bytes, plain + room, sizeof magic + size, err)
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
static bool collect(cursor *in, const uint8_t *present, size_t stored_size, int number, gm_host_tile *tile)
{
    strand to;
    strand_of(tile, number, &to);
    uint16_t cells[GM_TILE_CELLS];
    size_t count = list_cells(present, cells);
    const uint8_t *from = take(in, count * stored_size);
    if (!from || stored_size > to.size || stored_size % WORD || (!to.rule && (tile->channels & to.channel)))
        return false;
    if (!(tile->channels & to.channel))
        memset(to.rule ? (uint8_t *)tile->fields : to.cells, 0, GM_TILE_CELLS * to.stride);
    for (size_t at = 0; at < stored_size; at += WORD, from += WORD * count) {
        uint32_t words[GM_TILE_CELLS];
        for (size_t i = 0; i < count; i++)
            words[i] = from[i] | from[count + i] << 8 | from[2 * count + i] << 16 |
                       (uint32_t)from[3 * count + i] << 24;
        for (size_t i = 0; i < count; i++)
            memcpy(to.cells + cells[i] * to.stride + at, &words[i], WORD);
    }
    tile->channels |= to.channel;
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
        strand known;
        while (strand_of(tile, channel, &known) && strncmp(known.name, head.name, sizeof head.name) != 0)
            channel++;
        if (!known.cells && memchr(head.name, ':', sizeof head.name))
            return gm_fail(
                err, GM_CONFLICT,
                "a tile has the channel '%.32s', which the map lacks; make a map with it in `channels`",
                head.name);
        if (!known.cells)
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

static bool is_sound(gm_host_tile *tile)
{
    strand own;
    for (int number = 0; strand_of(tile, number, &own); number++) {
        const uint8_t *cell = own.cells;
        for (size_t i = 0; (tile->channels & own.channel) && i < GM_TILE_CELLS; i++, cell += own.stride)
            if (!is_empty(cell, own.size) && !(own.rule ? gm_field_is_sound(own.rule, (const uint64_t *)cell)
                                                        : channels[number].is_sound(cell)))
                return false;
    }
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
        if (has_points(tile, cell) &&
            ((tile->channels & CORE) != CORE || !tile->details[cell].top || !tile->stats[cell].count ||
             tile->details[cell].intensity_count > tile->stats[cell].count))
            return false;
    return true;
}

bool gm_tile_decode(const void *bytes, size_t size, gm_tile_place place, gm_tile_changes *changes,
                    gm_host_tile *tile, gm_error *err)
{
    size_t skipped = size >= sizeof magic && memcmp(bytes, changes ? patch_magic : magic, sizeof magic) == 0
                         ? sizeof magic
                         : 0;
    size_t room = GM_MIN(ZSTD_getFrameContentSize((const char *)bytes + skipped, size - skipped),
                         (unsigned long long)PLAIN_ROOM + MOST_FIELD_BYTES);
    uint8_t *plain = malloc(room + 1);
    ZSTD_DCtx *context = ZSTD_createDCtx();
    bool ok = (plain && context) || gm_out_of_memory(err);
    if (ok) {
        size = ZSTD_decompressDCtx(context, plain, room, (const char *)bytes + skipped,
                                   checked_frame_size(bytes, size, skipped));
        cursor in = {plain, plain + (ZSTD_isError(size) ? 0 : size)};
        const uint8_t *own_place = take(&in, sizeof place);
        const uint8_t *listed = changes && skipped ? take(&in, sizeof *changes) : NULL;
        if (listed)
            memcpy(changes, listed, sizeof *changes);
        gm_error cause = {0};
        tile->channels = 0;
        ok = own_place && (listed || !changes) && memcmp(own_place, &place, sizeof place) == 0 &&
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
