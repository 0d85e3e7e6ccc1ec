#include "engine/packing.h"

#include <stdatomic.h>

#include "engine/store/patches.h"

enum { MOST_AT_ONCE = 64, BUDGET_SHARE = 64 };

/* Tiles on their way, and the first failure of any. */
typedef struct {
    uint8_t *staged;
    size_t tile_size;
    const gm_field_list *fields;
    gm_tile_entry *entries;
    gm_packed_tile *packed;
    bool may_patch;
    gm_former_tile formers[MOST_AT_ONCE];
    gm_tile_source *source;
    void *context;
    gm_transfer transfers[MOST_AT_ONCE * (GM_CHANNEL_COUNT + 2)];
    size_t transfer_count;
    atomic_bool failed;
    gm_error cause;
} group;

/* From a device, these come after a tile that may become a patch. */
typedef struct {
    gm_estimate estimate[GM_TILE_CELLS];
    gm_sight sight[GM_TILE_CELLS];
} former_planes;

static gm_host_tile *staged_tile(const group *self, size_t i)
{
    return (gm_host_tile *)(self->staged + i * self->tile_size);
}

static size_t stage(gm_task *task, size_t count, const gm_field_list *fields, group *self)
{
    self->tile_size = gm_host_tile_size(fields) +
                      (self->may_patch && !gm_runs_on_host(task->queue) ? sizeof(former_planes) : 0);
    uint64_t affordable =
        gm_budget_of(task->resources->budget, GM_HOST_MEMORY).limit / BUDGET_SHARE / self->tile_size;
    /* Two sizes only, so that the pool has one at hand. */
    size_t room = count <= 4 ? 4 : GM_MIN((size_t)MOST_AT_ONCE, affordable + 1);
    self->staged = gm_alloc_host(task->queue, room * self->tile_size);
    self->fields = fields;
    return room;
}

static void note_failure(group *self, const gm_error *err)
{
    if (!atomic_exchange(&self->failed, true))
        self->cause = *err;
}

static bool run(gm_workers *workers, size_t count, gm_work_fn *work, group *self, gm_error *err)
{
    gm_workers_run(workers, count, work, self);
    if (self->failed)
        *err = self->cause;
    return !self->failed;
}

static void plan_transfers(group *self, const gm_planes *to, const gm_planes *from, unsigned channels)
{
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        if (channels >> channel & 1)
            self->transfers[self->transfer_count++] = (gm_transfer){
                to->of[channel], from->of[channel], GM_TILE_CELLS * gm_channel_size(channels, channel)};
}

static bool transfer(gm_queue *queue, group *self, gm_error *err)
{
    gm_copy_all(queue, self->transfers, self->transfer_count);
    self->transfer_count = 0;
    return gm_wait(queue, err);
}

static void pack_one(void *context, size_t i)
{
    group *self = context;
    gm_packed_tile *packed = &self->packed[i];
    gm_error err;
    if (!self->entries[i].tile)
        return;
    gm_host_tile_times(staged_tile(self, i), &(double){0}, &packed->newest);
    gm_tile_changes changes;
    packed->is_patch = packed->is_patch && gm_plan_patch(staged_tile(self, i), &self->formers[i], &changes);
    if (!gm_may_go_on(&err) || !gm_tile_encode(staged_tile(self, i), packed->place,
                                               packed->is_patch ? &changes : NULL, &packed->bytes, &err))
        note_failure(self, &err);
}

static void fetch_former(gm_queue *queue, group *self, size_t i, const gm_tile_entry *former)
{
    if (!former || !former->tile || !former->tile->takes_patches)
        return;
    gm_planes planes = former->tile->planes;
    if (!gm_runs_on_host(queue)) {
        former_planes *host = (former_planes *)staged_tile(self, i + 1) - 1;
        planes = (gm_planes){.estimate = planes.estimate ? host->estimate : NULL,
                             .sight = planes.sight ? host->sight : NULL};
        plan_transfers(self, &planes, &former->tile->planes, gm_channels_in(&planes));
    }
    self->formers[i] = (gm_former_tile){planes.estimate, planes.sight};
    self->packed[i].is_patch = true; /* If it proves worth it. */
}

bool gm_pack_tiles(gm_task *task, gm_workers *workers, const gm_field_list *fields, const gm_tile_list *tiles,
                   const gm_tile_list *stored, gm_buffer *packed, gm_error *err)
{
    size_t count;
    group self = {.entries = gm_tiles_items(tiles, &count), .may_patch = stored};
    if (count == 0)
        return true;
    size_t room = stage(task, count, fields, &self);
    bool ok = gm_queue_check(task->queue, err) && gm_buffer_reserve(packed, count * sizeof *self.packed, err);
    for (size_t size; ok && count; count -= size, self.entries += size) {
        size = GM_MIN(room, count);
        self.packed = (gm_packed_tile *)(packed->bytes + packed->size);
        packed->size += size * sizeof *self.packed;
        for (size_t i = 0; i < size; i++) {
            const gm_tile_entry *entry = &self.entries[i];
            gm_planes host = gm_host_tile_planes(gm_host_tile_in(staged_tile(&self, i), fields));
            self.packed[i] = (gm_packed_tile){.place = entry->place, .changed = entry->changed};
            if (entry->tile)
                plan_transfers(&self, &host, &entry->tile->planes,
                               staged_tile(&self, i)->channels = gm_channels_in(&entry->tile->planes));
            if (entry->tile && stored)
                fetch_former(task->queue, &self, i, gm_tiles_find(stored, entry->place));
        }
        ok = transfer(task->queue, &self, err) && run(workers, size, pack_one, &self, err);
    }
    gm_free(task->queue, self.staged);
    return ok;
}

void gm_free_packed(gm_buffer *packed)
{
    GM_EACH(gm_packed_tile, tile, packed)
        gm_buffer_free(&tile->bytes);
    gm_buffer_free(packed);
}

static void unpack_one(void *context, size_t i)
{
    group *self = context;
    gm_error err;
    gm_host_tile_in(staged_tile(self, i), self->fields);
    if (!gm_may_go_on(&err) ||
        !self->source(self->context, self->entries[i].place, staged_tile(self, i), &err))
        note_failure(self, &err);
}

static bool make_tile(gm_task *task, group *self, size_t i, gm_pool *pool, gm_error *err)
{
    gm_host_tile *staged = staged_tile(self, i);
    if (!staged->channels)
        return true;
    if (!gm_make_tile_room(task->resources, pool, staged->channels, err))
        return false;
    gm_tile *tile = self->entries[i].tile = gm_tile_like(NULL, err);
    for (int channel = 0; tile && channel < GM_CHANNEL_COUNT; channel++)
        if ((staged->channels >> channel & 1) && !gm_tile_renew(tile, staged->channels, channel, pool, err))
            return false;
    if (!tile)
        return false;
    double oldest;
    gm_planes host = gm_host_tile_planes(staged);
    gm_host_tile_times(staged, &oldest, &(double){0});
    tile->oldest = oldest;
    tile->is_patched = staged->is_patched;
    plan_transfers(self, &tile->planes, &host, staged->channels);
    return true;
}

bool gm_unpack_tiles(gm_task *task, gm_tile_source *source, void *context, const gm_field_list *fields,
                     gm_pool *pool, gm_tile_list *tiles, gm_error *err)
{
    size_t count;
    group self = {.entries = gm_tiles_items(tiles, &count), .source = source, .context = context};
    if (count == 0)
        return true;
    size_t room = stage(task, count, fields, &self);
    /* Work still in the queue may be using a spare block. */
    bool ok = gm_wait(task->queue, err);
    for (size_t size; ok && count; count -= size, self.entries += size) {
        size = GM_MIN(room, count);
        ok = run(task->resources->workers, size, unpack_one, &self, err);
        for (size_t i = 0; ok && i < size; i++)
            ok = make_tile(task, &self, i, pool, err);
        ok = ok && transfer(task->queue, &self, err);
    }
    gm_free(task->queue, self.staged);
    return ok;
}
