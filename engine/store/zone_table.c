#include "engine/store/zone_table.h"

#include <zlib.h>

bool gm_read_zone_table(sqlite3 *db, gm_zones **zones, gm_error *err)
{
    int64_t exists;
    if (!gm_sql_number(db, "SELECT count(*) FROM sqlite_master WHERE name = 'zones'", &exists, err))
        return false;
    sqlite3_stmt *row = exists ? gm_sql_first_row(db, "SELECT polygons, checksum FROM zones", err) : NULL;
    if (!row)
        return !exists;
    const void *blob = sqlite3_column_blob(row, 0);
    size_t size = blob ? (size_t)sqlite3_column_bytes(row, 0) : 0;
    bool ok = (int64_t)crc32(0, blob, (unsigned)size) == sqlite3_column_int64(row, 1)
                  ? gm_zones_read(zones, blob, size, err)
                  : gm_fail(err, GM_INTERNAL, "the map's file is damaged (its zones fail the checksum)");
    sqlite3_reset(row);
    return ok;
}

bool gm_write_zone_table(sqlite3 *db, const gm_zones *zones, gm_error *err)
{
    gm_buffer bytes = zones ? zones->bytes : (gm_buffer){0};
    if (!gm_sql_alter(db, "CREATE TABLE IF NOT EXISTS zones (polygons BLOB, checksum INTEGER NOT NULL)",
                      err) ||
        !gm_sql_run(db, "DELETE FROM zones", err))
        return false;
    sqlite3_stmt *insert =
        GM_SQL(db, "INSERT INTO zones VALUES (?2, ?1)", (int64_t)crc32(0, bytes.bytes, (unsigned)bytes.size));
    if (insert)
        sqlite3_bind_blob(insert, 2, bytes.bytes, (int)bytes.size, SQLITE_STATIC);
    return gm_sql_execute(db, insert, err);
}
