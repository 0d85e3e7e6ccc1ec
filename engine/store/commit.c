/* Writing to a store: commits, and tiles that are staged for one. */
#include "engine/store/store.h"
#include "engine/store/tidy.h"
#include "engine/store/zone_table.h"

static bool insert_tile(sqlite3 *db, const gm_packed_tile *tile, int64_t key, gm_error *err)
{
    sqlite3_stmt *insert =
        GM_SQL(db, "INSERT INTO tiles VALUES (?, ?, ?, ?, ?, ?)", tile->place.y, tile->place.x, key,
               tile->is_patch ? -(int64_t)tile->bytes.size : (int64_t)tile->bytes.size);
    if (insert && tile->bytes.size) {
        sqlite3_bind_double(insert, 5, tile->newest);
        sqlite3_bind_blob(insert, 6, tile->bytes.bytes, (int)tile->bytes.size, SQLITE_STATIC);
    }
    return gm_sql_execute(db, insert, err);
}

/* Deletes the rows that a whole tile replaces. Those of a tile that is removed are left to the tidying. */
static bool drop_replaced(gm_store *store, const gm_head *head, const gm_packed_tile *tile, gm_buffer *rows,
                          gm_error *err)
{
    gm_row fresh = {tile->place, (int64_t)tile->changed, tile->changed, (int64_t)tile->bytes.size,
                    tile->newest};
    const gm_row *lone;
    if (!fresh.size)
        gm_range_enclose(&store->untidy, tile->place);
    return !fresh.size || tile->is_patch ||
           (gm_read_rows_at(store->file.db, tile->place, rows, err) &&
            gm_buffer_append(rows, &fresh, sizeof fresh, err) &&
            gm_prune_rows(store, head, (const gm_row *)rows->bytes, gm_rows_end(rows), &lone, err));
}

static bool write_receipt(sqlite3 *db, const gm_receipt *receipt, gm_error *err)
{
    sqlite3_stmt *insert =
        GM_SQL(db, "INSERT INTO receipts VALUES (?1, ?7, ?2, ?3, ?4, ?5, ?6)", receipt->version,
               receipt->received, receipt->binned, receipt->outside, receipt->filtered, receipt->invalid);
    if (insert)
        sqlite3_bind_text(insert, 7, receipt->key, -1, SQLITE_STATIC);
    return gm_sql_execute(db, insert, err);
}

static bool unstage(gm_store *store, const gm_buffer *places, gm_error *err)
{
    GM_EACH(const gm_tile_place, place, places)
        if (!gm_delete_row(store->file.db, *place, store->staging, err))
            return false;
    return true;
}

static bool adopt_staged(gm_store *store, const gm_commit *commit, gm_error *err)
{
    sqlite3 *db = store->file.db;
    return unstage(store, commit->staged_but, err) &&
           gm_sql_execute(
               db, GM_SQL(db, "INSERT INTO merges VALUES (?, ?)", store->staging, commit->head->version),
               err);
}

static bool write_commit(gm_store *store, const gm_commit *commit, gm_error *err)
{
    sqlite3 *db = store->file.db;
    gm_buffer rows = {0};
    if (commit->head->wiped_at > store->file.head.version)
        store->untidy = GM_ALL_TILES;
    bool ok = gm_sql_begin(db, err) && gm_map_file_write_head(&store->file, commit->head, err) &&
              (commit->zones == store->zones || gm_write_zone_table(db, commit->zones, err)) &&
              (!commit->staged_but || adopt_staged(store, commit, err));
    /* What is replaced goes first, so that its pages are used again. */
    GM_EACH(const gm_packed_tile, tile, commit->tiles)
        ok = ok && drop_replaced(store, commit->head, tile, &rows, err);
    GM_EACH(const gm_packed_tile, tile, commit->tiles)
        ok = ok && insert_tile(db, tile, (int64_t)tile->changed, err);
    GM_EACH(const gm_receipt, receipt, commit->receipts)
        ok = ok && write_receipt(db, receipt, err);
    gm_buffer_free(&rows);
    int64_t forgotten = (int64_t)commit->head->version - GM_RECEIPTS_KEPT;
    return ok && gm_sql_execute(db, GM_SQL(db, "DELETE FROM receipts WHERE version <= ?", forgotten), err) &&
           (!gm_store_is_untidy(store) || gm_sql_run(db, "UPDATE map SET untidy = 1", err));
}

/* A commit whose sync failed may be on the disk all the same, and come back after a crash. It does so whole,
 * with its key. The connection stays open, so that until then it stays rolled back, and the next overwrites
 * it. */
bool gm_store_commit(gm_store *store, const gm_commit *commit, gm_error *err)
{
    bool ok = gm_store_lock(store, err) && gm_map_file_migrate(&store->file, err) &&
              gm_sql_end(store->file.db, write_commit(store, commit, err), err);
    if (ok) {
        gm_zones *before = store->zones;
        store->file.head = *commit->head;
        store->zones = gm_zones_hold(commit->zones);
        gm_zones_release(before);
    }
    return gm_store_unlock(store, ok);
}

static bool write_staged(gm_store *store, const gm_buffer *places, const gm_buffer *tiles, gm_error *err)
{
    sqlite3 *db = store->file.db;
    if (!store->staging)
        store->staging = -(int64_t)(gm_random_id() >> 2) - 1;
    bool ok = gm_sql_begin(db, err) && gm_sql_run(db, "UPDATE map SET untidy = 1 WHERE NOT untidy", err) &&
              unstage(store, places, err);
    GM_EACH(const gm_packed_tile, tile, tiles)
        ok = ok && insert_tile(db, tile, store->staging, err);
    return ok;
}

bool gm_store_stage(gm_store *store, const gm_buffer *places, const gm_buffer *tiles, gm_error *err)
{
    return gm_store_unlock(store,
                           gm_store_lock(store, err) && gm_map_file_migrate(&store->file, err) &&
                               gm_sql_end(store->file.db, write_staged(store, places, tiles, err), err));
}

void gm_store_end_staging(gm_store *store)
{
    gm_store_lock(store, &(gm_error){0});
    if (store->staging)
        store->untidy = GM_ALL_TILES;
    store->staging = 0;
    gm_store_unlock(store, true);
}
