#include "engine/store/rows.h"

#include <stdlib.h>

enum { ROWS_A_TURN = 256 };

bool gm_store_lock(gm_store *store, gm_error *err)
{
    pthread_mutex_lock(&store->gate);
    pthread_mutex_lock(&store->mutex);
    pthread_mutex_unlock(&store->gate);
    return store->file.db ||
           gm_fail(err, GM_NOT_FOUND, "the map was deleted while this request was under way");
}

bool gm_store_unlock(gm_store *store, bool ok)
{
    pthread_mutex_unlock(&store->mutex);
    return ok;
}

/* The index is searched anew for each row of tiles, so a long track beside the range costs nothing. */
bool gm_read_rows(sqlite3 *db, const gm_tile_range *range, gm_tile_place *next, gm_buffer *rows,
                  gm_error *err)
{
    static const char sql[] = "SELECT x, y, edition, size, stamp, CASE WHEN edition >= 0 THEN edition"
                              " ELSE coalesce((SELECT version FROM merges WHERE id = edition), -1) END"
                              " FROM tiles WHERE (y, x) >= (?, ?) ORDER BY y, x, edition";
    sqlite3_stmt *query = GM_SQL(db, sql, next->y, next->x);
    int step = SQLITE_ERROR;
    bool ok = true;
    rows->size = 0;
    for (size_t seen = 0; ok && query && (step = sqlite3_step(query)) == SQLITE_ROW; seen++) {
        gm_row found = {{sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)},
                        sqlite3_column_int64(query, 2),
                        (uint64_t)sqlite3_column_int64(query, 5),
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

bool gm_read_rows_at(sqlite3 *db, gm_tile_place place, gm_buffer *rows, gm_error *err)
{
    return gm_read_rows(db, &(gm_tile_range){place, place}, &place, rows, err);
}

const gm_row *gm_rows_end(const gm_buffer *rows)
{
    return rows->size ? (const gm_row *)(rows->bytes + rows->size) : (const gm_row *)rows->bytes;
}

const gm_row *gm_next_place(const gm_row *first, const gm_row *end)
{
    const gm_row *next = first;
    while (next < end && gm_place_order(&next->place, &first->place) == 0)
        next++;
    return next;
}

const gm_row *gm_row_seen_by(const gm_store_view *view, const gm_row *first, const gm_row *end)
{
    const gm_row *newest = NULL;
    for (const gm_row *one = first; one < end; one++)
        if (one->edition <= view->version && one->edition >= view->wiped_at &&
            (!newest || one->edition > newest->edition))
            newest = one;
    return newest;
}

const gm_row *gm_row_under(const gm_row *top, const gm_row *first, const gm_row *end)
{
    const gm_row *whole = NULL;
    for (const gm_row *one = first; gm_is_patch(top) && one < end; one++)
        if (!gm_is_patch(one) && one->edition < top->edition && (!whole || one->edition > whole->edition))
            whole = one;
    return whole ? whole : top;
}

bool gm_row_is_part_of(const gm_row *one, const gm_row *top, const gm_row *first, const gm_row *end)
{
    const gm_row *whole = top ? gm_row_under(top, first, end) : NULL;
    return top && (one == whole ||
                   (gm_is_patch(one) && one->edition > whole->edition && one->edition <= top->edition));
}

int64_t gm_size_with_patches(const gm_row *top, const gm_row *first, const gm_row *end)
{
    if (!gm_is_patch(top))
        return top->size;
    int64_t size = 0;
    for (const gm_row *one = first; one < end; one++)
        size += gm_row_is_part_of(one, top, first, end) ? llabs(one->size) : 0;
    return size;
}

bool gm_delete_row(sqlite3 *db, gm_tile_place place, int64_t key, gm_error *err)
{
    static const char sql[] = "DELETE FROM tiles WHERE y = ? AND x = ? AND edition = ?";
    return gm_sql_execute(db, GM_SQL(db, sql, place.y, place.x, key), err);
}
