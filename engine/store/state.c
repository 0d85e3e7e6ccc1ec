#include "engine/store/state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "grid/cells/estimate.h"

enum { FORMAT = 2, LARGEST_TILE = 16 << 20, MOST_IN_MEMORY = 4 << 20 };
static const char magic[8] = {'G', 'M', 'S', 'T', 'A', 'T', 'E', '\n'};

/* It only ever grows at its end, and what a shorter one lacks reads as zeros. */
typedef struct {
    char magic[8];
    uint32_t format, checksum; /* CRC-32 of the rest of the header. */
    double resolution, anchor_x, anchor_y;
    int64_t col, row;
    uint32_t width, height;
    double now, sensor[3];
    uint64_t tile_count;
    /* Format 1 ends here. */
    uint64_t size;
    double oldest, start[3];
    double offset, shift;
    gm_crs crs;                          /* Left out if there is none, and nothing follows. */
    uint32_t zones_size, zones_checksum; /* Of the zones, which come after the header. Left out with none. */
} header;

typedef struct {
    gm_state_record record;
    uint64_t offset;
} indexed_tile;

static uint32_t checksum_of(const header *head, size_t size)
{
    size_t start = offsetof(header, resolution);
    return (uint32_t)crc32(0, (const uint8_t *)head + start, (unsigned)(size - start));
}

bool gm_state_write_head(const gm_state_head *head, gm_buffer *bytes, gm_error *err)
{
    const gm_geometry *area = &head->area;
    gm_buffer zones = head->zones ? head->zones->bytes : (gm_buffer){0};
    size_t plain_size = gm_crs_is_known(&head->crs) ? offsetof(header, zones_size) : offsetof(header, crs);
    header out = {.format = FORMAT,
                  .resolution = area->resolution,
                  .anchor_x = area->anchor_x,
                  .anchor_y = area->anchor_y,
                  .col = area->col,
                  .row = area->row,
                  .width = area->width,
                  .height = area->height,
                  .now = head->now,
                  .tile_count = head->tile_count,
                  .size = zones.size ? sizeof out : plain_size,
                  .oldest = head->oldest,
                  .offset = head->offset,
                  .shift = head->shift,
                  .crs = head->crs,
                  .zones_size = (uint32_t)zones.size,
                  .zones_checksum = (uint32_t)crc32(0, zones.bytes, (unsigned)zones.size)};
    memcpy(out.sensor, head->sensor, sizeof out.sensor);
    memcpy(out.start, head->start, sizeof out.start);
    memcpy(out.magic, magic, sizeof magic);
    out.checksum = checksum_of(&out, out.size);
    return gm_buffer_append(bytes, &out, out.size, err) &&
           gm_buffer_append(bytes, zones.bytes, zones.size, err);
}

static bool refuse_foreign(gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT,
                   "the body is not a map's state; send what GET /v1/maps/NAME/state gave");
}

static bool refuse_mangled(gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "the state is cut off or mangled; with curl, send it by --data-binary");
}

/* A header tells its size as it comes. Sets *size to what is needed next, which is what has come once it is
 * whole. */
static bool measure_header(const gm_buffer *part, header *head, size_t *size, gm_error *err)
{
    *head = (header){0};
    if (part->size)
        memcpy(head, part->bytes, part->size);
    *size = part->size < sizeof magic ? sizeof magic : offsetof(header, size);
    if (part->size >= sizeof magic && memcmp(head->magic, magic, sizeof magic) != 0)
        return memcmp(head->magic, magic, sizeof magic - 1) != 0 ? refuse_foreign(err) : refuse_mangled(err);
    if (part->size < offsetof(header, size) || head->format == 1)
        return true;
    *size = part->size < offsetof(header, oldest) ? offsetof(header, oldest) : head->size;
    if (head->format != FORMAT)
        return gm_fail(err, GM_BAD_INPUT,
                       "the state has format version %u, and this gridmapd reads up to %d; upgrade it",
                       head->format, FORMAT);
    return (*size >= part->size && *size <= sizeof *head) ||
           gm_fail(err, GM_BAD_INPUT, "the state's header is damaged, or from a newer gridmapd");
}

static bool take_header(gm_state *state, const header *in, gm_error *err)
{
    gm_state_head *head = &state->head;
    *head = (gm_state_head){.area = {in->resolution, 1 / in->resolution, in->anchor_x, in->anchor_y, in->col,
                                     in->row, in->width, in->height},
                            .oldest = in->format == 1 ? -HUGE_VAL : in->oldest,
                            .now = in->now,
                            .offset = in->offset,
                            .shift = in->shift,
                            .tile_count = in->tile_count,
                            .crs = in->crs};
    memcpy(head->sensor, in->sensor, sizeof head->sensor);
    memcpy(head->start, state->part.size >= offsetof(header, offset) ? in->start : in->sensor,
           sizeof head->start);
    state->next_part = state->received + in->zones_size;
    state->zones_checksum = in->zones_checksum;
    bool sound = in->checksum == checksum_of(in, state->part.size) && in->resolution > 0 &&
                 isfinite(in->resolution) && isfinite(in->start[0] + in->start[1] + in->start[2]) &&
                 isfinite(in->anchor_x + in->anchor_y + in->sensor[0] + in->sensor[1] + in->sensor[2]) &&
                 fabs((double)in->col) < GM_FARTHEST_CELL && fabs((double)in->row) < GM_FARTHEST_CELL &&
                 in->width && in->height && in->zones_size <= GM_MOST_ZONE_BYTES &&
                 fabs(in->offset) < GM_HEIGHT_LIMIT && gm_crs_is_sound(&in->crs) &&
                 fabs(in->shift) <= 2 * GM_TIME_LIMIT &&
                 (fabs(in->now) <= GM_TIME_LIMIT || in->now == -HUGE_VAL);
    return sound || gm_fail(err, GM_BAD_INPUT, "the state's header is damaged");
}

static size_t tiles_so_far(const gm_state *state)
{
    return state->index.size / sizeof(indexed_tile);
}

gm_tile_place gm_state_place(const gm_state *state, size_t number)
{
    return ((const indexed_tile *)state->index.bytes)[number].record.place;
}

static bool take_record(gm_state *state, gm_error *err)
{
    /* Only between tiles, so that each lies whole in one place. */
    if (state->dir && state->bytes.size > MOST_IN_MEMORY) {
        if (!gm_state_dir_spool(state->dir, &state->spool, &state->spooled, state->bytes.bytes,
                                state->bytes.size, err))
            return false;
        state->bytes.size = 0;
    }
    indexed_tile tile = {.offset = state->spooled + state->bytes.size};
    memcpy(&tile.record, state->part.bytes, sizeof tile.record);
    gm_tile_range range = gm_tiles_under(&state->head.area);
    gm_tile_place last =
        state->index.size ? gm_state_place(state, tiles_so_far(state) - 1) : (gm_tile_place){0, INT64_MIN};
    if (!gm_range_has(&range, tile.record.place) || gm_place_order(&last, &tile.record.place) >= 0 ||
        !tile.record.size || tile.record.size > LARGEST_TILE)
        return gm_fail(err, GM_BAD_INPUT, "the state is damaged at byte %ju: a tile is out of place",
                       (uintmax_t)state->next_part);
    state->next_part = state->received + tile.record.size;
    return gm_buffer_append(&state->index, &tile, sizeof tile, err);
}

/* Takes what it can of the header or of a record, and says how much that was. */
static bool take_part(gm_state *state, const uint8_t *bytes, size_t *size, gm_error *err)
{
    header head;
    size_t needed = sizeof(gm_state_record);
    bool is_header = !state->next_part;
    if (is_header && !measure_header(&state->part, &head, &needed, err))
        return false;
    if (!is_header && tiles_so_far(state) == state->head.tile_count)
        return gm_fail(err, GM_BAD_INPUT, "the state ends at byte %ju, and more follows; send one at a time",
                       (uintmax_t)state->received);
    *size = GM_MIN(*size, needed - state->part.size);
    state->received += *size;
    if (!gm_buffer_append(&state->part, bytes, *size, err) ||
        (is_header && !measure_header(&state->part, &head, &needed, err)))
        return false;
    if (state->part.size < needed)
        return true;
    bool ok = is_header ? take_header(state, &head, err) : take_record(state, err);
    state->part.size = 0;
    return ok;
}

bool gm_state_feed(gm_state *state, const uint8_t *bytes, size_t size, gm_error *err)
{
    for (size_t taken; size; bytes += taken, size -= taken) {
        taken = size;
        if (state->received < state->next_part) {
            taken = GM_MIN(size, state->next_part - state->received);
            state->received += taken;
            if (!gm_buffer_append(state->index.size ? &state->bytes : &state->zone_bytes, bytes, taken, err))
                return false;
        } else if (!take_part(state, bytes, &taken, err)) {
            return false;
        }
    }
    return true;
}

bool gm_state_finish(gm_state *state, gm_error *err)
{
    if (!state->next_part)
        return state->received < sizeof magic ? refuse_foreign(err) : refuse_mangled(err);
    if (state->received != state->next_part || tiles_so_far(state) != state->head.tile_count)
        return gm_fail(err, GM_BAD_INPUT, "the state is cut off at byte %ju", (uintmax_t)state->received);
    const gm_buffer *zones = &state->zone_bytes;
    if (crc32(0, zones->bytes, (unsigned)zones->size) != state->zones_checksum)
        return gm_fail(err, GM_BAD_INPUT, "the state is damaged: its zones fail the checksum");
    return gm_zones_read(&state->head.zones, zones->bytes, zones->size, err) ||
           gm_fail_at(err, "in the state");
}

void gm_state_free(gm_state *state)
{
    gm_buffer_free(&state->part);
    gm_buffer_free(&state->index);
    gm_buffer_free(&state->zone_bytes);
    gm_zones_release(state->head.zones);
    gm_buffer_free(&state->bytes);
    if (state->spooled)
        close(state->spool);
}

static int compare(const void *a, const void *b)
{
    return gm_place_order(a, b);
}

bool gm_state_load(const gm_state *state, gm_tile_place place, gm_buffer *bytes, gm_error *err)
{
    const indexed_tile *tile =
        state->index.size ? bsearch(&place, state->index.bytes, tiles_so_far(state), sizeof *tile, compare)
                          : NULL;
    bytes->size = 0;
    if (!tile || tile->offset >= state->spooled)
        return !tile || gm_buffer_append(bytes, state->bytes.bytes + (tile->offset - state->spooled),
                                         tile->record.size, err);
    if (!gm_buffer_reserve(bytes, tile->record.size, err))
        return false;
    bytes->size = tile->record.size;
    return pread(state->spool, bytes->bytes, bytes->size, (off_t)tile->offset) == (ssize_t)bytes->size ||
           gm_fail(err, GM_INTERNAL, "cannot read the state back from the disk: %s", strerror(errno));
}
