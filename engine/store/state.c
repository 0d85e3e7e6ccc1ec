#include "engine/store/state.h"

#include <stdlib.h>
#include <zlib.h>

enum { VERSION = 1 };
static const char magic[8] = {'G', 'M', 'S', 'T', 'A', 'T', 'E', '\n'};

typedef struct {
    char magic[8];
    uint32_t version, checksum; /* CRC-32 of the rest of the header. */
    double resolution, anchor_x, anchor_y;
    int64_t col, row;
    uint32_t width, height;
    double now, sensor[3];
    uint64_t tile_count;
} header;

typedef struct {
    gm_tile_place place;
    uint64_t size;
} tile_header;

static uint32_t checksum_of(const header *head)
{
    size_t start = offsetof(header, resolution);
    return (uint32_t)crc32(0, (const uint8_t *)head + start, (unsigned)(sizeof *head - start));
}

bool gm_state_write(const gm_state *state, gm_rope *body, gm_error *err)
{
    const gm_geometry *area = &state->area;
    header head = {{0},
                   VERSION,
                   0,
                   area->resolution,
                   area->anchor_x,
                   area->anchor_y,
                   area->col,
                   area->row,
                   area->width,
                   area->height,
                   state->now,
                   {0},
                   state->tile_count};
    memcpy(head.sensor, state->sensor, sizeof head.sensor);
    memcpy(head.magic, magic, sizeof magic);
    head.checksum = checksum_of(&head);
    bool ok = gm_rope_copy(body, &head, sizeof head, err);
    for (size_t i = 0; ok && i < state->tile_count; i++) {
        const gm_state_tile *tile = &state->tiles[i];
        ok = gm_rope_copy(body, &(tile_header){tile->place, tile->size}, sizeof(tile_header), err) &&
             gm_rope_copy(body, tile->bytes, tile->size, err);
    }
    return ok;
}

static bool read_header(const uint8_t *body, size_t size, header *head, gm_error *err)
{
    if (size < sizeof magic || memcmp(body, magic, sizeof magic - 1) != 0)
        return gm_fail(err, GM_BAD_INPUT,
                       "the body is not a map's state; send what GET /v1/maps/NAME/state gave");
    if (size < sizeof *head || body[sizeof magic - 1] != '\n')
        return gm_fail(err, GM_BAD_INPUT,
                       "the state is cut off or mangled; with curl, send it by --data-binary");
    memcpy(head, body, sizeof *head);
    if (head->version != VERSION)
        return gm_fail(err, GM_BAD_INPUT,
                       "the state has format version %u, and this gridmapd reads %d; upgrade it",
                       head->version, VERSION);
    bool sound = head->checksum == checksum_of(head) && head->resolution > 0 && isfinite(head->resolution) &&
                 isfinite(head->anchor_x) && isfinite(head->anchor_y) &&
                 fabs((double)head->col) < GM_FARTHEST_CELL && fabs((double)head->row) < GM_FARTHEST_CELL &&
                 head->width && head->height && (fabs(head->now) <= GM_STAMP_LIMIT || head->now == -HUGE_VAL);
    return sound || gm_fail(err, GM_BAD_INPUT, "the state's header is damaged");
}

static bool refuse_cut(size_t size, gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "the state is cut off at byte %zu", size);
}

bool gm_state_read(const uint8_t *body, size_t size, gm_state *state, gm_error *err)
{
    header head = {0};
    *state = (gm_state){0};
    if (!read_header(body, size, &head, err))
        return false;
    if (head.tile_count > size / sizeof(tile_header))
        return refuse_cut(size, err);
    state->area = (gm_geometry){head.resolution, 1 / head.resolution, head.anchor_x, head.anchor_y, head.col,
                                head.row,        head.width,          head.height};
    state->now = head.now;
    memcpy(state->sensor, head.sensor, sizeof state->sensor);
    state->tiles = malloc((head.tile_count + 1) * sizeof *state->tiles);
    if (!state->tiles)
        return gm_out_of_memory(err);

    gm_tile_range range = gm_tiles_under(&state->area);
    size_t at = sizeof head;
    for (size_t i = 0; i < head.tile_count; i++) {
        tile_header tile;
        if (size - at < sizeof tile)
            return refuse_cut(size, err);
        memcpy(&tile, body + at, sizeof tile);
        if (!gm_range_has(&range, tile.place) ||
            (i && gm_place_order(&state->tiles[i - 1].place, &tile.place) >= 0))
            return gm_fail(err, GM_BAD_INPUT, "the state is damaged at byte %zu: a tile is out of place", at);
        at += sizeof tile;
        if (size - at < tile.size)
            return refuse_cut(size, err);
        state->tiles[state->tile_count++] = (gm_state_tile){tile.place, body + at, tile.size};
        at += tile.size;
    }
    return at == size ||
           gm_fail(err, GM_BAD_INPUT, "the state ends at byte %zu, and more follows; send one at a time", at);
}
