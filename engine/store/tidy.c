#include "engine/store/tidy.h"

#include <sys/stat.h>
#include <uv.h>

/* Each pass over the index waits for this part of max_age to go by. */
enum { EXPIRY_STEPS = 16 };

static bool is_needed(gm_store *store, const gm_row *one, const gm_row *first, const gm_row *end,
                      bool has_expired)
{
    bool needed = false;
    const gm_store_view *view;
    pthread_mutex_lock(&store->pinning);
    LIST_FOREACH(view, &store->views, link) {
        const gm_row *seen =
            gm_range_has(&view->resident, one->place) ? NULL : gm_row_seen_by(view, first, end);
        needed |=
            seen && gm_row_is_part_of(one, seen, first, end) && !(has_expired && seen->newest < view->oldest);
    }
    pthread_mutex_unlock(&store->pinning);
    return needed;
}

bool gm_prune_rows(gm_store *store, const gm_head *head, const gm_row *first, const gm_row *end,
                   const gm_row **lone, gm_error *err)
{
    const gm_row *current = *lone =
        gm_row_seen_by(&(gm_store_view){.version = head->version, .wiped_at = head->wiped_at}, first, end);
    for (const gm_row *one = first; one < end; one++) {
        if (gm_row_is_part_of(one, current, first, end) || (one->key < 0 && one->key == store->staging))
            continue;
        if (is_needed(store, one, first, end, false)) {
            gm_range_enclose(&store->untidy, one->place);
            *lone = NULL;
        } else if (!gm_delete_row(store->file.db, one->place, one->key, err)) {
            return false;
        }
    }
    return true;
}

bool gm_store_is_untidy(const gm_store *store)
{
    return store->untidy.first.y <= store->untidy.last.y || store->staging || store->has_shrunk;
}

/* A removal, or a tile that has expired, stays for as long as it hides an older row. */
static bool tidy_place(gm_store *store, const gm_row *first, const gm_row *end, gm_error *err)
{
    const gm_row *lone;
    gm_tile_range window = gm_tiles_under(&store->file.head.window);
    if (!gm_prune_rows(store, &store->file.head, first, end, &lone, err))
        return false;
    if (!lone ||
        (lone->size && (lone->newest >= store->expired_before || gm_range_has(&window, lone->place))))
        return true;
    if (lone->size && is_needed(store, gm_row_under(lone, first, end), first, end, true)) {
        gm_range_enclose(&store->untidy, lone->place);
        return true;
    }
    store->has_shrunk = true;
    for (const gm_row *one = first; one < end; one++)
        if (gm_row_is_part_of(one, lone, first, end) &&
            !gm_delete_row(store->file.db, one->place, one->key, err))
            return false;
    return true;
}

/* Takes the next places of the pass that is under way. */
static bool tidy_some(gm_store *store, gm_error *err)
{
    sqlite3 *db = store->file.db;
    gm_buffer rows = {0};
    gm_tile_place next = store->next_to_tidy;
    bool ok = gm_sql_begin(db, err) && gm_read_rows(db, &store->tidying, &next, &rows, err);
    for (const gm_row *end, *first = (const gm_row *)rows.bytes; ok && first != gm_rows_end(&rows);
         first = end)
        ok = tidy_place(store, first, end = gm_next_place(first, gm_rows_end(&rows)), err);
    gm_buffer_free(&rows);
    if (!gm_sql_end(db, ok, err))
        return false;
    store->next_to_tidy = next;
    store->has_shrunk |= gm_range_holds(&store->tidying, &GM_ALL_TILES);
    if (next.y > store->tidying.last.y)
        store->tidying = GM_NO_TILES;
    return true;
}

static bool shrink_some(gm_store *store, gm_error *err)
{
    sqlite3 *db = store->file.db;
    int64_t free_pages;
    if (!gm_sql_number(db, "PRAGMA freelist_count", &free_pages, err))
        return false;
    store->has_shrunk = free_pages;
    if (free_pages)
        return gm_sql_run(db, "PRAGMA incremental_vacuum(512)", err);
    return (gm_store_is_untidy(store) || gm_sql_run(db, "UPDATE map SET untidy = 0 WHERE untidy", err)) &&
           gm_sql_run(db, "PRAGMA wal_checkpoint(TRUNCATE)", err);
}

static bool is_tidying(const gm_store *store)
{
    return store->tidying.first.y <= store->tidying.last.y;
}

bool gm_store_tidy(gm_store *store, double seconds, gm_error *err)
{
    uint64_t deadline = uv_hrtime() + (uint64_t)(seconds * 1e9);
    bool ok = true, has_begun_pass = false;
    for (bool goes_on = true; goes_on; gm_store_unlock(store, ok)) {
        goes_on = (ok = gm_store_lock(store, err)) && store->file.format > 1 && uv_hrtime() < deadline;
        if (goes_on && !is_tidying(store) && !has_begun_pass) {
            has_begun_pass = true;
            store->tidying = store->untidy;
            store->next_to_tidy = store->untidy.first;
            store->untidy = GM_NO_TILES;
        }
        goes_on = goes_on && (is_tidying(store) || store->has_shrunk) &&
                  (ok = is_tidying(store) ? tidy_some(store, err) : shrink_some(store, err));
    }
    return ok;
}

void gm_store_expire(gm_store *store, double trusted_now, double max_age)
{
    gm_store_lock(store, &(gm_error){0});
    /* After a crash, the map's time is the file's. */
    double before = fmin(trusted_now, store->file.head.now) - max_age;
    if (before > store->expired_before + max_age / EXPIRY_STEPS) {
        store->expired_before = before;
        store->untidy = GM_ALL_TILES;
    }
    gm_store_unlock(store, true);
}

static uint64_t size_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? (uint64_t)file.st_size : 0;
}

bool gm_store_outgrows(gm_store *store, uint64_t limit)
{
    const char *path =
        gm_store_lock(store, &(gm_error){0}) ? sqlite3_db_filename(store->file.db, "main") : NULL;
    bool outgrows = path && size_of(path) + size_of(sqlite3_filename_wal(path)) > limit;
    store->has_shrunk |= outgrows;
    return gm_store_unlock(store, outgrows);
}
