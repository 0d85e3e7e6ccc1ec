#include "engine/read/export.h"

#include <stdlib.h>

#include "engine/packing.h"
#include "engine/store/patches.h"
#include "engine/store/state.h"

struct gm_export {
    gm_store *store;
    gm_store_view view;
    const gm_field_list *fields;
    /* The tiles that were in memory are packed at once, so that a slow reader keeps none there. */
    gm_buffer packed, stored;
    size_t packed_sent, stored_sent; /* In bytes of those lists. */
    uint64_t size;
    gm_buffer piece, tile;
    size_t piece_sent;
};

static bool pack_held_tiles(gm_export *self, gm_task *task, const gm_snapshot *snapshot,
                            const gm_tile_range *range, gm_error *err)
{
    gm_buffer held = {0};
    bool ok = gm_task_start(task, err);
    GM_EACH(const gm_tile_entry, entry, &snapshot->tiles)
        if (ok && entry->tile && gm_range_has(range, entry->place))
            ok = gm_buffer_append(&held, entry, sizeof *entry, err);
    ok = ok && gm_pack_tiles(task, task->resources->workers, &snapshot->options->channels, &held, NULL,
                             &self->packed, err);
    gm_buffer_free(&held);
    return ok;
}

/* A state has only whole tiles. */
static bool load_stored(gm_export *self, const gm_stored_tile *tile, gm_error *err)
{
    return gm_store_load(self->store, &self->view, tile->place, &self->tile, err) &&
           (!tile->is_patched || gm_fold_patches(&self->tile, tile->place, self->fields, err));
}

static bool measure_stored(gm_export *self, gm_stored_tile *tile, gm_error *err)
{
    if (!tile->is_patched || !tile->size)
        return gm_store_measure(self->store, tile, err);
    bool ok = load_stored(self, tile, err);
    tile->size = (int64_t)self->tile.size;
    return ok;
}

/* A tile that is left out gets a size of 0. */
static bool count_tiles(gm_export *self, const gm_snapshot *snapshot, gm_state_head *head, gm_error *err)
{
    GM_EACH(gm_packed_tile, tile, &self->packed) {
        if (!(tile->newest >= head->oldest))
            gm_buffer_free(&tile->bytes);
        head->tile_count += tile->bytes.size > 0;
        self->size += tile->bytes.size;
    }
    GM_EACH(gm_stored_tile, tile, &self->stored) {
        if (!(tile->newest >= head->oldest) || gm_tiles_find(&snapshot->tiles, tile->place))
            tile->size = 0;
        if (!gm_may_go_on(err) || !measure_stored(self, tile, err))
            return false;
        head->tile_count += tile->size > 0;
        self->size += (uint64_t)tile->size;
    }
    return true;
}

static bool write_head(gm_export *self, const gm_snapshot *snapshot, const gm_box *box, gm_state_head *head,
                       gm_error *err)
{
    /* The box takes whole cells, and so the zones that block any of them. */
    double side = head->area.resolution;
    head->zones = gm_zones_hold(snapshot->zones);
    bool ok = (!box ||
               gm_zones_keep_near(
                   &head->zones,
                   (gm_box){box->xmin - side, box->ymin - side, box->xmax + side, box->ymax + side}, err)) &&
              gm_state_write_head(head, &self->piece, err);
    gm_zones_release(head->zones);
    return ok;
}

gm_export *gm_export_open(gm_task *task, const gm_snapshot *snapshot, const gm_box *box, gm_error *err)
{
    gm_state_head head = {.area = snapshot->head.extent,
                          .oldest = gm_snapshot_oldest(snapshot),
                          .now = snapshot->head.now,
                          .offset = snapshot->head.offset,
                          .shift = snapshot->head.clocks.shift,
                          .crs = snapshot->head.crs};
    memcpy(head.sensor, snapshot->head.origin, sizeof head.sensor);
    memcpy(head.start, gm_start_of(&snapshot->head), sizeof head.start);
    if (box && !gm_geometry_window(&snapshot->head.extent, *box, &head.area, err))
        return NULL;
    gm_export *self = GM_NEW(gm_export, err, .store = snapshot->store, .fields = &snapshot->options->channels,
                             .view = {.version = snapshot->view.version,
                                      snapshot->view.wiped_at,
                                      snapshot->view.resident,
                                      head.oldest});
    if (!self)
        return NULL;
    if (self->store)
        gm_store_pin(self->store, &self->view);
    gm_tile_range range = gm_tiles_under(&head.area);
    if (!pack_held_tiles(self, task, snapshot, &range, err) ||
        (self->store && !gm_store_list(self->store, &self->view, range, &self->stored, err)) ||
        !count_tiles(self, snapshot, &head, err) || !write_head(self, snapshot, box, &head, err)) {
        gm_export_close(self);
        return NULL;
    }
    self->size += self->piece.size + head.tile_count * sizeof(gm_state_record);
    return self;
}

uint64_t gm_export_size(const gm_export *export)
{
    return export->size;
}

static bool append_tile(gm_export *self, gm_tile_place place, const gm_buffer *bytes, gm_error *err)
{
    return !bytes->size || (gm_buffer_append(&self->piece, &(gm_state_record){place, bytes->size},
                                             sizeof(gm_state_record), err) &&
                            gm_buffer_append(&self->piece, bytes->bytes, bytes->size, err));
}

/* From whichever list has the first place. Whole stored tiles go out as they are. */
static bool next_piece(gm_export *self, gm_error *err)
{
    self->piece.size = self->piece_sent = 0;
    bool ok = true;
    while (ok && !self->piece.size) {
        gm_packed_tile *packed =
            self->packed_sent < self->packed.size ? (void *)(self->packed.bytes + self->packed_sent) : NULL;
        const gm_stored_tile *stored =
            self->stored_sent < self->stored.size ? (void *)(self->stored.bytes + self->stored_sent) : NULL;
        if (packed && (!stored || gm_place_order(&packed->place, &stored->place) < 0)) {
            self->packed_sent += sizeof *packed;
            ok = append_tile(self, packed->place, &packed->bytes, err);
            gm_buffer_free(&packed->bytes);
        } else if (stored) {
            self->stored_sent += sizeof *stored;
            ok = !stored->size ||
                 (load_stored(self, stored, err) && append_tile(self, stored->place, &self->tile, err));
        } else {
            break;
        }
    }
    return ok;
}

bool gm_export_read(gm_export *export, uint8_t *bytes, size_t room, size_t *size, gm_error *err)
{
    for (*size = 0; *size < room;) {
        if (export->piece_sent == export->piece.size && !(gm_may_go_on(err) && next_piece(export, err)))
            return false;
        size_t part = GM_MIN(room - *size, export->piece.size - export->piece_sent);
        if (part == 0)
            break;
        memcpy(bytes + *size, export->piece.bytes + export->piece_sent, part);
        export->piece_sent += part;
        *size += part;
    }
    return true;
}

void gm_export_close(gm_export *export)
{
    if (!export)
        return;
    if (export->store)
        gm_store_unpin(export->store, &export->view);
    gm_free_packed(&export->packed);
    gm_buffer_free(&export->stored);
    gm_buffer_free(&export->piece);
    gm_buffer_free(&export->tile);
    free(export);
}
