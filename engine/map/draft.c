#include "engine/map/draft.h"

#include "engine/packing.h"

enum { MOST_PENDING = 8 };

/* One operation's jobs, on the host and in backend memory. */
typedef struct {
    gm_tile_job *jobs, *uploaded;
    size_t count;
    double oldest;
} pending_edit;

bool gm_draft_open(gm_draft *draft, gm_task *task, const gm_snapshot *base)
{
    *draft = (gm_draft){.task = task, .pool = task->resources->tile_pool, .base = base};
    if (gm_task_start(task, &draft->error) && (draft->next = gm_snapshot_like(base, &draft->error)))
        draft->next->head.version++;
    return draft->next;
}

void gm_draft_free(gm_draft *draft)
{
    if (draft->edits.size)
        gm_wait(draft->task->queue, &(gm_error){0});
    gm_tiles_free(&draft->edited);
    gm_buffer_free(&draft->edits);
    gm_snapshot_release(draft->next);
}

static gm_tile_entry *edited_at(gm_draft *draft, gm_tile_place place)
{
    return gm_tiles_walk(&draft->edited, place, &draft->near_edited);
}

static gm_tile_entry *unedited_at(gm_draft *draft, gm_tile_place place)
{
    return gm_tiles_walk(&draft->next->tiles, place, &draft->near_next);
}

/* Turns a 503 into a 413 if waiting cannot help: the draft and its window need too much by themselves. */
static void judge_lack(gm_draft *draft, uint64_t more_bytes)
{
    gm_tile_range window = gm_tiles_under(&draft->next->head.window);
    GM_EACH(const gm_tile_entry, entry, &draft->next->tiles)
        if (entry->tile && (gm_range_has(&window, entry->place) || !entry->changed))
            more_bytes += gm_tile_bytes(gm_channels_in(&entry->tile->planes));
    GM_EACH(const gm_tile_entry, entry, &draft->edited)
        more_bytes += gm_tile_bytes(entry->tile->own_channels);
    if (draft->error.status == GM_UNAVAILABLE)
        gm_could_hold_tiles(draft->task->resources, more_bytes, &draft->error);
}

static void load(gm_draft *draft, gm_tile_list *places)
{
    if (gm_draft_ok(draft) && gm_snapshot_load(draft->base, draft->task, draft->pool, places, &draft->error))
        gm_tiles_put(&draft->next->tiles, places, &draft->error);
    else if (places->size)
        judge_lack(draft, places->size / sizeof(gm_tile_entry) *
                              gm_tile_bytes(gm_channels_of_map(draft->base->options) & ~GM_CHANNEL(sight)));
    gm_tiles_free(places);
}

void gm_draft_load_range(gm_draft *draft, gm_tile_range range)
{
    gm_tile_list places = {0};
    if (gm_draft_ok(draft))
        gm_snapshot_list_stored(draft->next, range, &places, &draft->error);
    load(draft, &places);
}

void gm_draft_load_places(gm_draft *draft, const gm_tile_list *places)
{
    gm_tile_list missing = {0};
    GM_EACH(const gm_tile_entry, entry, places)
        if (gm_draft_ok(draft) && !unedited_at(draft, entry->place) &&
            gm_snapshot_reaches_store(draft->base, &(gm_tile_range){entry->place, entry->place}))
            gm_tiles_add(&missing, (gm_tile_entry){.place = entry->place}, &draft->error);
    load(draft, &missing);
}

const gm_tile *gm_draft_tile(gm_draft *draft, gm_tile_place place)
{
    const gm_tile_entry *entry = edited_at(draft, place);
    entry = entry ? entry : unedited_at(draft, place);
    return entry ? entry->tile : NULL;
}

void gm_draft_remove(gm_draft *draft, gm_tile_list *places)
{
    GM_EACH(gm_tile_entry, entry, places)
        entry->changed = draft->next->head.version;
    if (gm_draft_ok(draft))
        gm_tiles_put(&draft->next->tiles, places, &draft->error);
}

static bool own_tiles(gm_draft *draft, const gm_tile_list *places)
{
    gm_tile_list fresh = {0};
    /* A count that is raised in a cache line that has yet to come holds up all else. */
    GM_EACH(const gm_tile_entry, entry, places) {
        const gm_tile *tile = gm_draft_tile(draft, entry->place);
        for (int channel = 0; tile && channel < GM_CHANNEL_COUNT; channel++)
            __builtin_prefetch(tile->blocks[channel], 1);
    }
    GM_EACH(const gm_tile_entry, entry, places) {
        gm_tile *tile = gm_draft_ok(draft) && !edited_at(draft, entry->place)
                            ? gm_tile_like(gm_draft_tile(draft, entry->place), &draft->error)
                            : NULL;
        if (tile)
            gm_tiles_add(&fresh, (gm_tile_entry){entry->place, tile, 0}, &draft->error);
    }
    bool ok = gm_draft_ok(draft) && gm_tiles_put(&draft->edited, &fresh, &draft->error);
    gm_tiles_free(&fresh);
    return ok;
}

/* The tile before it keeps the planes that are copied from. */
static bool own_channels(gm_draft *draft, gm_tile *tile, unsigned channels, gm_buffer *copies)
{
    if (channels & GM_ALL_POINT_CHANNELS)
        channels |= gm_channels_in(&tile->planes);
    if (channels & GM_CHANNEL(estimate))
        channels |= gm_channels_in(&tile->planes) & GM_CHANNEL(sight);
    channels &= ~tile->own_channels;
    bool ok = gm_make_tile_room(draft->task->resources, draft->pool, channels, &draft->error);
    gm_tile_copy copy = {.from = tile->planes, .channels = channels};
    for (int channel = 0; ok && channel < GM_CHANNEL_COUNT; channel++)
        ok = !(channels >> channel & 1) || gm_tile_renew(tile, channels, channel, draft->pool, &draft->error);
    copy.to = tile->planes;
    return ok && gm_buffer_append(copies, &copy, sizeof copy, &draft->error);
}

uint32_t gm_draft_edit(gm_draft *draft, const gm_tile_list *places, unsigned channels, double oldest,
                       gm_edit *edit)
{
    gm_queue *queue = draft->task->queue;
    pending_edit own = {.oldest = oldest};
    const gm_tile_entry *entries = gm_tiles_items(places, &own.count);
    *edit = (gm_edit){0};
    if (draft->edits.size == MOST_PENDING * sizeof own)
        gm_draft_collect(draft);
    if (!own.count || !gm_draft_ok(draft) || !own_tiles(draft, places))
        return 0;
    size_t size = own.count * sizeof *own.jobs;
    own.jobs = gm_alloc_host(queue, size);
    own.uploaded = gm_alloc(queue, size);
    gm_buffer copies = {0};
    bool ok = gm_queue_check(queue, &draft->error) &&
              gm_buffer_append(&draft->edits, &own, sizeof own, &draft->error);
    for (size_t i = 0; ok && i < own.count; i++) {
        gm_tile *tile = edited_at(draft, entries[i].place)->tile;
        ok = own_channels(draft, tile, channels, &copies);
        own.jobs[i] = (gm_tile_job){.place = entries[i].place, .planes = tile->planes};
    }
    if (ok) {
        gm_copy_tiles(queue, (const gm_tile_copy *)copies.bytes, own.count,
                      (gm_transfer){own.uploaded, own.jobs, size});
        *edit = (gm_edit){own.uploaded, draft->next->head.version, draft->next->options->channels.rules};
    }
    gm_buffer_free(&copies);
    uint64_t wanting = 0;
    for (size_t i = 0; !ok && i < own.count; i++)
        wanting += gm_tile_bytes(channels & ~edited_at(draft, entries[i].place)->tile->own_channels);
    if (!ok)
        judge_lack(draft, wanting);
    return ok ? (uint32_t)own.count : 0;
}

static void take_outcome(gm_draft *draft, const pending_edit *edit)
{
    for (const gm_tile_job *job = edit->jobs; job < edit->jobs + edit->count; job++) {
        gm_tile_entry *entry = edited_at(draft, job->place);
        double found = job->oldest ? gm_from_key(~job->oldest) : HUGE_VAL;
        entry->tile->oldest = gm_is_null(edit->oldest) ? found : fmin(entry->tile->oldest, edit->oldest);
        entry->changed = job->changed ? draft->next->head.version : entry->changed;
    }
    gm_free(draft->task->queue, edit->jobs);
    gm_free(draft->task->queue, edit->uploaded);
}

void gm_draft_collect(gm_draft *draft)
{
    gm_queue *queue = draft->task->queue;
    if (!gm_draft_ok(draft) || !draft->edits.size)
        return;
    gm_transfer outcomes[MOST_PENDING];
    size_t count = 0;
    GM_EACH(const pending_edit, edit, &draft->edits)
        outcomes[count++] = (gm_transfer){edit->jobs, edit->uploaded, edit->count * sizeof *edit->jobs};
    gm_copy_all(queue, outcomes, count);
    if (!gm_wait(queue, &draft->error))
        return;
    GM_EACH(const pending_edit, edit, &draft->edits)
        take_outcome(draft, edit);
    draft->edits.size = 0;
}

bool gm_draft_seal(gm_draft *draft, gm_tile_range resident, uint64_t stored_version, gm_error *err)
{
    gm_draft_collect(draft);
    if (!gm_draft_ok(draft)) {
        *err = draft->error;
        return false;
    }
    GM_EACH(const gm_tile_entry, entry, &draft->edited) {
        const gm_tile_entry *before = entry->changed ? NULL : unedited_at(draft, entry->place);
        if (before && before->tile)
            before->tile->oldest = entry->tile->oldest;
    }
    gm_tiles_evict(&draft->edited, GM_NO_TILES, 0);
    if (!gm_tiles_put(&draft->next->tiles, &draft->edited, err))
        return false;
    gm_tiles_evict(&draft->next->tiles, resident, stored_version);
    GM_EACH(const gm_tile_entry, entry, &draft->next->tiles)
        if (entry->tile && gm_range_has(&resident, entry->place))
            gm_queue_count(draft->task->queue, gm_tile_bytes(gm_channels_in(&entry->tile->planes)));
    draft->next->view.resident = resident;
    gm_snapshot_seal(draft->next);
    return true;
}
