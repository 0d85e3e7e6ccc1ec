#include "engine/store/store.h"

#include <pthread.h>
#include <stdlib.h>

enum { ROWS_A_TURN = 512 };

struct gm_store {
    pthread_mutex_t mutex; /* For the file, and the next two. */
    gm_map_file file;
    gm_tile_range untidy; /* Around the rows that were left for a view. */

    pthread_mutex_t pinning;
    LIST_HEAD(, gm_store_view) views;
};

/* One edition of a tile, as the index has it. */
typedef struct {
    gm_tile_place place;
    uint64_t edition;
    int64_t size; /* 0 for a removal, and -1 where format 1 left it unsaid. */
    double newest;
} row;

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
        GM_NEW(gm_store, err, .mutex = PTHREAD_MUTEX_INITIALIZER, .pinning = PTHREAD_MUTEX_INITIALIZER);
    if (!store)
        return NULL;
    gm_map_file *file = &store->file;
    int64_t is_untidy = 0;
    if (gm_map_file_open(file, dir, name, options, err) &&
        (file->format == 1 || gm_sql_number(file->db, "SELECT untidy FROM map", &is_untidy, err)) &&
        gm_sql_each_row(file->db,
                        gm_sql_prepare(file->db, "SELECT * FROM receipts ORDER BY version", NULL, 0),
                        take_receipt, receipts, err)) {
        *head = file->head;
        store->untidy = is_untidy ? GM_ALL_TILES : GM_NO_TILES;
        return store;
    }
    gm_store_abandon(store);
    gm_store_close(store);
    return NULL;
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
    if (store)
        gm_sql_close(store->file.db);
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

/* Unlock also after a failure. */
static bool lock_file(gm_store *store, gm_error *err)
{
    pthread_mutex_lock(&store->mutex);
    return store->file.db ||
           gm_fail(err, GM_NOT_FOUND, "the map was deleted while this request was under way");
}

static bool unlock_file(gm_store *store, bool ok)
{
    pthread_mutex_unlock(&store->mutex);
    return ok;
}

/* Replaces `rows` with those of the next places in the range, and moves *next past them. The index is
 * searched anew for each row of tiles, so a long track beside the range costs nothing. */
static bool read_rows(sqlite3 *db, const gm_tile_range *range, gm_tile_place *next, gm_buffer *rows,
                      gm_error *err)
{
    sqlite3_stmt *query =
        GM_SQL(db, "SELECT x, y, edition, size, stamp FROM tiles WHERE (y, x) >= (?, ?) ORDER BY y, x",
               next->y, next->x);
    int step = SQLITE_ERROR;
    bool ok = true;
    rows->size = 0;
    for (size_t seen = 0; ok && query && (step = sqlite3_step(query)) == SQLITE_ROW; seen++) {
        row found = {{sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)},
                     (uint64_t)sqlite3_column_int64(query, 2),
                     sqlite3_column_int64(query, 3),
                     sqlite3_column_double(query, 4)};
        bool is_new = gm_place_order(&found.place, next) != 0, is_inside = gm_range_has(range, found.place);
        *next = is_inside ? found.place
                          : (gm_tile_place){range->first.x, found.place.y + (found.place.x > range->last.x)};
        if (next->y > range->last.y || (is_new && seen >= ROWS_A_TURN))
            break;
        if (is_inside) {
            ok = gm_buffer_append(rows, &found, sizeof found, err);
        } else {
            sqlite3_reset(query);
            sqlite3_bind_int64(query, 1, next->y);
            sqlite3_bind_int64(query, 2, next->x);
        }
    }
    if (step == SQLITE_DONE)
        next->y = range->last.y + 1;
    ok = ok && (step == SQLITE_DONE || step == SQLITE_ROW || gm_sql_fail(db, false, err));
    sqlite3_reset(query);
    return ok;
}

static bool read_rows_at(sqlite3 *db, gm_tile_place place, gm_buffer *rows, gm_error *err)
{
    return read_rows(db, &(gm_tile_range){place, place}, &place, rows, err);
}

static const row *end_of(const gm_buffer *rows)
{
    return rows->size ? (const row *)(rows->bytes + rows->size) : (const row *)rows->bytes;
}

/* Past the rows of the same place. */
static const row *next_place(const row *first, const row *end)
{
    const row *next = first;
    while (next < end && gm_place_order(&next->place, &first->place) == 0)
        next++;
    return next;
}

/* Of one place's rows; NULL if the view sees none. */
static const row *seen_by(const gm_store_view *view, const row *first, const row *end)
{
    const row *newest = NULL;
    for (const row *one = first; one < end; one++)
        if (one->edition <= view->version && one->edition >= view->wiped_at &&
            (!newest || one->edition > newest->edition))
            newest = one;
    return newest;
}

static bool take_bytes(sqlite3_stmt *found, void *bytes, gm_error *err)
{
    const void *blob = sqlite3_column_blob(found, 0);
    if (!blob && sqlite3_errcode(sqlite3_db_handle(found)) == SQLITE_NOMEM)
        return gm_out_of_memory(err);
    return blob ? gm_buffer_append(bytes, blob, (size_t)sqlite3_column_bytes(found, 0), err)
                : gm_fail(err, GM_INTERNAL, "the map's file is damaged (a tile is blank)");
}

bool gm_store_load(gm_store *store, const gm_store_view *view, gm_tile_place place, gm_buffer *bytes,
                   gm_error *err)
{
    static const char sql[] =
        "SELECT coalesce(cells, (SELECT cells FROM format_1_tiles WHERE y = ?1 AND x = ?2))"
        " FROM tiles WHERE y = ?1 AND x = ?2 AND edition = ?3";
    gm_buffer rows = {0};
    bytes->size = 0;
    bool ok = lock_file(store, err) && read_rows_at(store->file.db, place, &rows, err);
    const row *seen = ok ? seen_by(view, (const row *)rows.bytes, end_of(&rows)) : NULL;
    if (seen && seen->size)
        ok = gm_sql_each_row(store->file.db, GM_SQL(store->file.db, sql, place.y, place.x, seen->edition),
                             take_bytes, bytes, err);
    gm_buffer_free(&rows);
    return unlock_file(store, ok);
}

bool gm_store_list(gm_store *store, const gm_store_view *view, gm_tile_range range, gm_buffer *tiles,
                   gm_error *err)
{
    gm_buffer rows = {0};
    bool ok = true;
    for (gm_tile_place next = range.first; ok && next.y <= range.last.y;) {
        ok =
            gm_may_go_on(err) &&
            unlock_file(store, lock_file(store, err) && read_rows(store->file.db, &range, &next, &rows, err));
        for (const row *end, *first = (const row *)rows.bytes; ok && first != end_of(&rows); first = end) {
            const row *seen = seen_by(view, first, end = next_place(first, end_of(&rows)));
            if (seen && seen->size && !gm_range_has(&view->resident, seen->place))
                ok = gm_buffer_append(tiles, &(gm_stored_tile){seen->place, seen->size, seen->newest},
                                      sizeof(gm_stored_tile), err);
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
           unlock_file(store, lock_file(store, err) &&
                                  gm_sql_each_row(store->file.db,
                                                  GM_SQL(store->file.db, sql, tile->place.y, tile->place.x),
                                                  take_size, &tile->size, err));
}

static bool is_needed(gm_store *store, const row *one, const row *first, const row *end)
{
    bool needed = false;
    const gm_store_view *view;
    pthread_mutex_lock(&store->pinning);
    LIST_FOREACH(view, &store->views, link)
        needed |= !gm_range_has(&view->resident, one->place) && seen_by(view, first, end) == one;
    pthread_mutex_unlock(&store->pinning);
    return needed;
}

/* Deletes those of one place's rows that neither the head nor a view sees, and says whether only the head's
 * is left. A removal stays for as long as it hides anything. */
static bool prune(gm_store *store, const gm_head *head, const row *first, const row *end, bool *is_tidy,
                  gm_error *err)
{
    static const char sql[] = "DELETE FROM tiles WHERE y = ? AND x = ? AND edition = ?";
    sqlite3 *db = store->file.db;
    const row *current =
        seen_by(&(gm_store_view){.version = head->version, .wiped_at = head->wiped_at}, first, end);
    bool ok = true;
    *is_tidy = true;
    for (const row *one = first; ok && one < end; one++) {
        if (one != current && is_needed(store, one, first, end))
            *is_tidy = false;
        else if (one != current)
            ok = gm_sql_execute(db, GM_SQL(db, sql, one->place.y, one->place.x, one->edition), err);
    }
    if (ok && *is_tidy && current && !current->size)
        ok = gm_sql_execute(db, GM_SQL(db, sql, current->place.y, current->place.x, current->edition), err);
    return ok;
}

/* What it replaces goes first, so that its pages are used again. */
static bool write_tile(gm_store *store, const gm_head *head, const gm_packed_tile *tile, gm_buffer *rows,
                       gm_error *err)
{
    sqlite3 *db = store->file.db;
    row fresh = {tile->place, tile->changed, (int64_t)tile->bytes.size, tile->newest};
    bool is_tidy;
    if (!read_rows_at(db, tile->place, rows, err) || !gm_buffer_append(rows, &fresh, sizeof fresh, err) ||
        !prune(store, head, (const row *)rows->bytes, end_of(rows), &is_tidy, err))
        return false;
    if (!is_tidy)
        gm_range_enclose(&store->untidy, tile->place);
    else if (!fresh.size)
        return true;
    sqlite3_stmt *insert = GM_SQL(db, "INSERT INTO tiles VALUES (?, ?, ?, ?, ?, ?)", tile->place.y,
                                  tile->place.x, fresh.edition, fresh.size);
    if (insert && fresh.size) {
        sqlite3_bind_double(insert, 5, tile->newest);
        sqlite3_bind_blob(insert, 6, tile->bytes.bytes, (int)tile->bytes.size, SQLITE_STATIC);
    }
    return gm_sql_execute(db, insert, err);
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

static bool is_untidy(const gm_store *store)
{
    return store->untidy.first.y <= store->untidy.last.y;
}

static bool write_commit(gm_store *store, const gm_commit *commit, gm_error *err)
{
    sqlite3 *db = store->file.db;
    gm_buffer rows = {0};
    if (commit->head->wiped_at > store->file.head.version)
        store->untidy = GM_ALL_TILES;
    bool ok = gm_sql_begin(db, err) && gm_map_file_write_head(&store->file, commit->head, err);
    GM_EACH(const gm_packed_tile, tile, commit->tiles)
        ok = ok && write_tile(store, commit->head, tile, &rows, err);
    GM_EACH(const gm_receipt, receipt, commit->receipts)
        ok = ok && write_receipt(db, receipt, err);
    gm_buffer_free(&rows);
    int64_t forgotten = (int64_t)commit->head->version - GM_RECEIPTS_KEPT;
    return ok && gm_sql_execute(db, GM_SQL(db, "DELETE FROM receipts WHERE version <= ?", forgotten), err) &&
           (!is_untidy(store) || gm_sql_run(db, "UPDATE map SET untidy = 1", err));
}

/* A commit whose sync failed may be on the disk all the same, and come back after a crash. It does so whole,
 * with its key. The connection stays open, so that until then it stays rolled back, and the next overwrites
 * it. */
bool gm_store_commit(gm_store *store, const gm_commit *commit, gm_error *err)
{
    bool ok = lock_file(store, err) && gm_map_file_migrate(&store->file, err) &&
              gm_sql_end(store->file.db, write_commit(store, commit, err), err);
    if (ok)
        store->file.head = *commit->head;
    return unlock_file(store, ok);
}

static bool tidy_some(gm_store *store, const gm_tile_range *range, gm_tile_place *next, gm_buffer *rows,
                      gm_error *err)
{
    sqlite3 *db = store->file.db;
    bool is_tidy = true, ok = gm_sql_begin(db, err) && read_rows(db, range, next, rows, err);
    for (const row *end, *first = (const row *)rows->bytes; ok && first != end_of(rows); first = end) {
        ok = prune(store, &store->file.head, first, end = next_place(first, end_of(rows)), &is_tidy, err);
        if (!is_tidy)
            gm_range_enclose(&store->untidy, first->place);
    }
    if (ok && next->y > range->last.y && !is_untidy(store))
        ok = gm_sql_run(db, "UPDATE map SET untidy = 0", err);
    return gm_sql_end(db, ok, err);
}

bool gm_store_tidy(gm_store *store, gm_error *err)
{
    pthread_mutex_lock(&store->mutex);
    gm_tile_range range = store->file.format > 1 ? store->untidy : GM_NO_TILES;
    store->untidy = GM_NO_TILES;
    pthread_mutex_unlock(&store->mutex);
    gm_buffer rows = {0};
    bool ok = true;
    for (gm_tile_place next = range.first; ok && next.y <= range.last.y; unlock_file(store, ok)) {
        ok = lock_file(store, err) && gm_may_go_on(err) && tidy_some(store, &range, &next, &rows, err);
        if (!ok) {
            gm_range_enclose(&store->untidy, range.first);
            gm_range_enclose(&store->untidy, range.last);
        }
    }
    gm_buffer_free(&rows);
    return ok;
}
