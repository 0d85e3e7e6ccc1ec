/* Opening a store, and reading its tiles. */
#include "engine/store/store.h"

#include <stdlib.h>
#include <uv.h>

#include "engine/store/rows.h"
#include "engine/store/zone_table.h"

static bool take_receipt(sqlite3_stmt *found, void *receipts, gm_error *err)
{
    uint64_t numbers[7];
    for (int i = 0; i < 7; i++)
        numbers[i] = i == 1 ? 0 : (uint64_t)sqlite3_column_int64(found, i);
    const char *text = (const char *)sqlite3_column_text(found, 1);
    char *key = text && gm_receipts_reserve(receipts, err) ? strdup(text) : NULL;
    if (!key)
        return gm_out_of_memory(err);
    gm_receipts_add(
        receipts, (gm_receipt){key, numbers[0], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6]});
    return true;
}

gm_store *gm_store_open(const gm_state_dir *dir, const char *name, gm_head *head, gm_params *options,
                        gm_receipts *receipts, gm_error *err)
{
    gm_store *store =
        GM_NEW(gm_store, err, .gate = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER,
               .tidying = GM_NO_TILES, .expired_before = -HUGE_VAL, .pinning = PTHREAD_MUTEX_INITIALIZER);
    if (!store)
        return NULL;
    gm_map_file *file = &store->file;
    int64_t is_untidy = 0;
    if (gm_map_file_open(file, dir, name, options, err) && gm_read_zone_table(file->db, &store->zones, err) &&
        (file->format == 1 || gm_sql_number(file->db, "SELECT untidy FROM map", &is_untidy, err)) &&
        gm_sql_each_row(file->db,
                        gm_sql_prepare(file->db, "SELECT * FROM receipts ORDER BY version", NULL, 0),
                        take_receipt, receipts, err)) {
        *head = file->head;
        store->untidy = is_untidy ? GM_ALL_TILES : GM_NO_TILES;
        store->has_shrunk = is_untidy;
        return store;
    }
    gm_store_abandon(store);
    gm_store_close(store);
    return NULL;
}

gm_zones *gm_store_zones(gm_store *store)
{
    return store->zones;
}

void gm_store_abandon(gm_store *store)
{
    pthread_mutex_lock(&store->mutex);
    if (store->file.db)
        sqlite3_db_config(store->file.db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true, NULL);
    gm_sql_close(store->file.db);
    store->file.db = NULL;
    pthread_mutex_unlock(&store->mutex);
}

void gm_store_close(gm_store *store)
{
    if (!store)
        return;
    gm_sql_close(store->file.db);
    gm_zones_release(store->zones);
    free(store);
}

void gm_store_pin(gm_store *store, gm_store_view *view)
{
    pthread_mutex_lock(&store->pinning);
    LIST_INSERT_HEAD(&store->views, view, link);
    pthread_mutex_unlock(&store->pinning);
}

void gm_store_unpin(gm_store *store, gm_store_view *view)
{
    pthread_mutex_lock(&store->pinning);
    LIST_REMOVE(view, link);
    pthread_mutex_unlock(&store->pinning);
}

static bool take_bytes(sqlite3_stmt *found, void *bytes, gm_error *err)
{
    const void *blob = sqlite3_column_blob(found, 0);
    if (!blob && sqlite3_errcode(sqlite3_db_handle(found)) == SQLITE_NOMEM)
        return gm_out_of_memory(err);
    return blob ? gm_buffer_append(bytes, blob, (size_t)sqlite3_column_bytes(found, 0), err)
                : gm_fail(err, GM_INTERNAL, "the map's file is damaged (a tile is blank)");
}

static bool append_row(gm_store *store, const gm_row *row, gm_buffer *bytes, gm_error *err)
{
    static const char sql[] =
        "SELECT coalesce(cells, (SELECT cells FROM format_1_tiles WHERE y = ?1 AND x = ?2))"
        " FROM tiles WHERE y = ?1 AND x = ?2 AND edition = ?3";
    return gm_sql_each_row(store->file.db, GM_SQL(store->file.db, sql, row->place.y, row->place.x, row->key),
                           take_bytes, bytes, err);
}

bool gm_store_load(gm_store *store, const gm_store_view *view, gm_tile_place place, gm_buffer *bytes,
                   gm_error *err)
{
    gm_buffer rows = {0};
    bytes->size = 0;
    bool ok = gm_store_lock(store, err) && gm_read_rows_at(store->file.db, place, &rows, err);
    const gm_row *first = (const gm_row *)rows.bytes, *end = gm_rows_end(&rows);
    const gm_row *seen = ok ? gm_row_seen_by(view, first, end) : NULL;
    /* The rows come by their keys, and so a whole tile before its patches. */
    for (const gm_row *one = first; ok && seen && seen->size && one != end; one++)
        ok = !gm_row_is_part_of(one, seen, first, end) || append_row(store, one, bytes, err);
    gm_buffer_free(&rows);
    return gm_store_unlock(store, ok);
}

bool gm_store_list(gm_store *store, const gm_store_view *view, gm_tile_range range, gm_buffer *tiles,
                   gm_error *err)
{
    gm_buffer rows = {0};
    bool ok = true;
    for (gm_tile_place next = range.first; ok && next.y <= range.last.y;) {
        ok = gm_may_go_on(err) &&
             gm_store_unlock(store, gm_store_lock(store, err) &&
                                        gm_read_rows(store->file.db, &range, &next, &rows, err));
        for (const gm_row *end, *first = (const gm_row *)rows.bytes; ok && first != gm_rows_end(&rows);
             first = end) {
            const gm_row *seen = gm_row_seen_by(view, first, end = gm_next_place(first, gm_rows_end(&rows)));
            if (!seen || !seen->size || gm_range_has(&view->resident, seen->place))
                continue;
            gm_stored_tile tile = {seen->place, gm_size_with_patches(seen, first, end), seen->newest,
                                   gm_is_patch(seen)};
            ok = gm_buffer_append(tiles, &tile, sizeof tile, err);
        }
    }
    gm_buffer_free(&rows);
    return ok;
}

static bool take_size(sqlite3_stmt *found, void *size, GM_UNUSED gm_error *err)
{
    *(int64_t *)size = sqlite3_column_int64(found, 0);
    return true;
}

bool gm_store_measure(gm_store *store, gm_stored_tile *tile, gm_error *err)
{
    static const char sql[] = "SELECT length(cells) FROM format_1_tiles WHERE y = ? AND x = ?";
    return tile->size >= 0 ||
           gm_store_unlock(store,
                           gm_store_lock(store, err) &&
                               gm_sql_each_row(store->file.db,
                                               GM_SQL(store->file.db, sql, tile->place.y, tile->place.x),
                                               take_size, &tile->size, err));
}

uint64_t gm_random_id(void)
{
    uint64_t id;
    return uv_random(NULL, NULL, &id, sizeof id, 0, NULL) == 0 ? id : uv_hrtime();
}
