#include "engine/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>
#include <zlib.h>

#include "grid/sensors/layout.h"
#include "proto/params_json.h"

enum { APPLICATION_ID = 0x474d4150 /* GMAP */, FORMAT_VERSION = 1, BUSY_WAIT_MS = 2000 };

/* Where SQLite's file header has them. */
enum {
    WRITE_VERSION_AT = 18,
    READ_VERSION_AT = 19,
    USER_VERSION_AT = 60,
    APPLICATION_ID_AT = 68,
    HEADER_SIZE = 100,
    PAGE_CACHE_BYTES = 16 << 20,
};

static const char schema[] =
    "PRAGMA page_size = 16384; PRAGMA application_id = 1196245328; PRAGMA user_version = 1;"
    "CREATE TABLE map (version INTEGER NOT NULL, head BLOB NOT NULL, options TEXT NOT NULL, checksum INTEGER "
    "NOT NULL);"
    "CREATE TABLE tiles (y INTEGER NOT NULL, x INTEGER NOT NULL, cells BLOB NOT NULL, PRIMARY KEY (y, x));"
    "CREATE TABLE receipts (version INTEGER PRIMARY KEY, key TEXT NOT NULL, received INTEGER, binned INTEGER,"
    " outside INTEGER, filtered INTEGER, invalid INTEGER);";

_Static_assert(sizeof(map_head) == 232 && sizeof(gm_geometry) == 56, "the stored head has changed");

struct map_store {
    sqlite3 *db;
    uv_mutex_t mutex;
    uint64_t version;       /* Of the last commit. */
    uint32_t options_check; /* The checksum starts from that of the options. */
};

static bool fail(sqlite3 *db, bool writing, gm_error *err)
{
    int code = sqlite3_errcode(db) & 0xff,
        cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db) : 0;
    if (code == SQLITE_NOMEM)
        return gm_out_of_memory(err);
    if (code == SQLITE_BUSY)
        return gm_fail(err, GM_UNAVAILABLE, "another program holds a lock on the map's file");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return gm_fail(err, GM_INTERNAL, "the map's file is damaged (%s)", sqlite3_errmsg(db));
    return gm_fail(err, writing ? GM_NO_SPACE : GM_INTERNAL, "cannot %s the map's file (%s%s%s)%s",
                   writing ? "write" : "read", sqlite3_errmsg(db), cause ? ": " : "",
                   cause ? strerror(cause) : "",
                   writing ? "; see that its disk is writable and has room, then retry" : "");
}

/* A statement with its first parameters bound to whole numbers. NULL on failure, which SQLite's calls accept.
 */
static sqlite3_stmt *prepare(sqlite3 *db, const char *sql, const int64_t *numbers, int count)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    for (int i = 0; statement && i < count; i++)
        sqlite3_bind_int64(statement, i + 1, numbers[i]);
    return statement;
}

static bool execute(sqlite3 *db, sqlite3_stmt *statement, gm_error *err)
{
    bool ok = (statement && sqlite3_step(statement) == SQLITE_DONE) || fail(db, true, err);
    sqlite3_finalize(statement);
    return ok;
}

static uint32_t checksum_of(uint32_t start, const void *bytes, size_t size)
{
    return (uint32_t)crc32(start, bytes, (unsigned)size);
}

static bool fill_new(sqlite3 *db, const map_head *head, const char *options, gm_error *err)
{
    if (sqlite3_exec(db, schema, NULL, NULL, NULL) != SQLITE_OK)
        return fail(db, true, err);
    int64_t checksum = checksum_of(checksum_of(0, options, strlen(options)), head, sizeof *head);
    sqlite3_stmt *insert = prepare(db, "INSERT INTO map VALUES (0, ?2, ?3, ?1)", &checksum, 1);
    if (insert) {
        sqlite3_bind_blob(insert, 2, head, sizeof *head, SQLITE_STATIC);
        sqlite3_bind_text(insert, 3, options, -1, SQLITE_STATIC);
    }
    return execute(db, insert, err);
}

/* Built in memory and put in place whole, so that no crash leaves a file that looks damaged. */
bool map_store_create(const state_dir *dir, const char *name, const map_head *head, const gm_params *options,
                      gm_error *err)
{
    cJSON *object = gm_json_params(options);
    char *text = cJSON_PrintUnformatted(object);
    sqlite3 *db = NULL;
    sqlite3_int64 size = 0;
    bool ok = text && sqlite3_open(":memory:", &db) == SQLITE_OK ? fill_new(db, head, text, err)
                                                                 : gm_out_of_memory(err);
    unsigned char *image = ok ? sqlite3_serialize(db, "main", &size, 0) : NULL;
    if (image)
        image[WRITE_VERSION_AT] = image[READ_VERSION_AT] = 2; /* Write-ahead logging. */
    ok = ok && (image ? state_dir_create(dir, name, image, (size_t)size, err) : gm_out_of_memory(err));
    sqlite3_free(image);
    sqlite3_close(db);
    cJSON_free(text);
    cJSON_Delete(object);
    return ok;
}

static bool check_format(uint64_t version, gm_error *err)
{
    if (version > FORMAT_VERSION)
        return gm_fail(
            err, GM_INTERNAL,
            "the map's file has format version %ju, from a newer gridmapd than this one, which reads %d",
            (uintmax_t)version, FORMAT_VERSION);
    return version == FORMAT_VERSION ||
           gm_fail(err, GM_INTERNAL, "the map's file is damaged (it has no format version)");
}

/* Before SQLite sees it, which would take an empty file as a new database. */
static bool check_header(const char *path, gm_error *err)
{
    uint8_t header[HEADER_SIZE];
    int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = handle < 0 ? -1 : read(handle, header, sizeof header);
    int cause = errno;
    if (handle >= 0)
        close(handle);
    if (size < 0)
        return gm_fail(err, GM_INTERNAL, "cannot read the map's file: %s", strerror(cause));
    if (size != HEADER_SIZE || memcmp(header, "SQLite format 3", 16) != 0 ||
        gm_load(header + APPLICATION_ID_AT, 4, true) != APPLICATION_ID)
        return gm_fail(err, GM_INTERNAL, "the map's file is damaged, or not one of gridmapd's");
    return check_format(gm_load(header + USER_VERSION_AT, 4, true), err);
}

/* NULL, with the error filled, if the query gives no row. */
static sqlite3_stmt *first_row(sqlite3 *db, const char *sql, gm_error *err)
{
    sqlite3_stmt *query = prepare(db, sql, NULL, 0);
    int step = query ? sqlite3_step(query) : SQLITE_ERROR;
    if (step == SQLITE_ROW)
        return query;
    if (step == SQLITE_DONE)
        gm_fail(err, GM_INTERNAL, "the map's file is damaged (a row is missing)");
    else
        fail(db, false, err);
    sqlite3_finalize(query);
    return NULL;
}

/* The log may hold a newer header than the file does. */
static bool check_contents(sqlite3 *db, gm_error *err)
{
    sqlite3_stmt *version = first_row(db, "PRAGMA user_version", err);
    bool ok = version && check_format((uint32_t)sqlite3_column_int(version, 0), err);
    sqlite3_finalize(version);
    sqlite3_stmt *check = ok ? first_row(db, "PRAGMA integrity_check(1)", err) : NULL;
    const char *verdict = check ? (const char *)sqlite3_column_text(check, 0) : NULL;
    ok = check && (verdict ? strcmp(verdict, "ok") == 0 ||
                                 gm_fail(err, GM_INTERNAL, "the map's file is damaged (%.200s)", verdict)
                           : gm_out_of_memory(err));
    sqlite3_finalize(check);
    return ok;
}

static bool read_head(map_store *store, map_head *head, gm_params *options, gm_error *err)
{
    sqlite3_stmt *row = first_row(store->db, "SELECT version, head, options, checksum FROM map", err);
    if (!row)
        return false;
    const void *blob = sqlite3_column_blob(row, 1);
    const char *text = (const char *)sqlite3_column_text(row, 2);
    bool whole = blob && text && sqlite3_column_bytes(row, 1) == sizeof *head;
    if (whole) {
        memcpy(head, blob, sizeof *head);
        store->version = head->version;
        store->options_check = checksum_of(0, text, strlen(text));
        whole = checksum_of(store->options_check, head, sizeof *head) == sqlite3_column_int64(row, 3) &&
                head->version == (uint64_t)sqlite3_column_int64(row, 0);
    }
    bool ok = whole ? gm_params_add_json(options, text, strlen(text), err)
                    : gm_fail(err, GM_INTERNAL, "the map's file is damaged (its head fails the checksum)");
    sqlite3_finalize(row);
    return ok;
}

/* Hands each row to `take`, and finalises the query. */
static bool each_row(sqlite3 *db, sqlite3_stmt *query,
                     bool (*take)(sqlite3_stmt *row, void *into, gm_error *err), void *into, gm_error *err)
{
    int step = SQLITE_ERROR;
    bool ok = true;
    while (ok && query && (step = sqlite3_step(query)) == SQLITE_ROW)
        ok = take(query, into, err);
    ok = ok && (step == SQLITE_DONE || fail(db, false, err));
    sqlite3_finalize(query);
    return ok;
}

static bool take_receipt(sqlite3_stmt *row, void *receipts, gm_error *err)
{
    uint64_t numbers[7];
    for (int i = 0; i < 7; i++)
        numbers[i] = i == 1 ? 0 : (uint64_t)sqlite3_column_int64(row, i);
    const char *text = (const char *)sqlite3_column_text(row, 1);
    char *key = text && map_receipts_reserve(receipts, err) ? strdup(text) : NULL;
    if (!key)
        return gm_out_of_memory(err);
    map_receipts_add(
        receipts, (map_receipt){key, numbers[0], numbers[2], numbers[3], numbers[4], numbers[5], numbers[6]});
    return true;
}

/* An exclusive connection keeps its index of the log in memory, so a full disk cannot stop a map from being
 * read. A read-only disk allows no locks, and no new log: with none there, SQLite is told that the file
 * cannot change. */
static bool connect_to(map_store *store, const state_dir *dir, const char *name, gm_error *err)
{
    /* For all maps together; each would keep 2 MB of pages. */
    sqlite3_soft_heap_limit64(PAGE_CACHE_BYTES);
    static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;"
                                   "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864";
    char path[PATH_MAX], log[PATH_MAX], uri[3 * PATH_MAX + 32] = "file:", *to = uri + strlen(uri);
    state_dir_file(dir, name, "", path);
    state_dir_file(dir, name, "-wal", log);
    if (!check_header(path, err))
        return false;
    for (const char *from = path; *from; from++)
        to += sprintf(to, strchr("%?#", *from) ? "%%%02x" : "%c", *from);
    bool writable = access(dir->path, W_OK) == 0 && access(path, W_OK) == 0;
    sprintf(to, "%s", writable ? "" : access(log, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
    int flags =
        SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    return (sqlite3_open_v2(uri, &store->db, flags, NULL) == SQLITE_OK &&
            sqlite3_busy_timeout(store->db, BUSY_WAIT_MS) == SQLITE_OK &&
            sqlite3_exec(store->db, settings, NULL, NULL, NULL) == SQLITE_OK) ||
           fail(store->db, false, err);
}

map_store *map_store_open(const state_dir *dir, const char *name, map_head *head, gm_params *options,
                          map_receipts *receipts, gm_error *err)
{
    map_store *store = calloc(1, sizeof *store);
    if (!store || uv_mutex_init(&store->mutex)) {
        free(store);
        gm_out_of_memory(err);
        return NULL;
    }
    if (connect_to(store, dir, name, err) && check_contents(store->db, err) &&
        read_head(store, head, options, err) &&
        each_row(store->db, prepare(store->db, "SELECT * FROM receipts ORDER BY version", NULL, 0),
                 take_receipt, receipts, err))
        return store;
    map_store_close(store, true);
    return NULL;
}

void map_store_close(map_store *store, bool untouched)
{
    if (!store)
        return;
    if (store->db)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, untouched, NULL);
    sqlite3_close(store->db);
    uv_mutex_destroy(&store->mutex);
    free(store);
}

static bool take_bytes(sqlite3_stmt *row, void *bytes, gm_error *err)
{
    const void *blob = sqlite3_column_blob(row, 0);
    if (!blob && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
        return gm_out_of_memory(err);
    return blob ? gm_buffer_append(bytes, blob, (size_t)sqlite3_column_bytes(row, 0), err)
                : gm_fail(err, GM_INTERNAL, "the map's file is damaged (a tile is blank)");
}

bool map_store_load(map_store *store, gm_tile_place place, gm_buffer *bytes, gm_error *err)
{
    bytes->size = 0;
    uv_mutex_lock(&store->mutex);
    sqlite3_stmt *query =
        prepare(store->db, "SELECT cells FROM tiles WHERE y = ? AND x = ?", (int64_t[]){place.y, place.x}, 2);
    bool ok = each_row(store->db, query, take_bytes, bytes, err);
    uv_mutex_unlock(&store->mutex);
    return ok;
}

static bool take_place(sqlite3_stmt *row, void *places, gm_error *err)
{
    return tile_set_add(places, (gm_tile_place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)},
                        err);
}

bool map_store_list(map_store *store, gm_tile_range range, tile_set *places, gm_error *err)
{
    uv_mutex_lock(&store->mutex);
    sqlite3_stmt *query =
        prepare(store->db, "SELECT x, y FROM tiles WHERE y BETWEEN ? AND ? AND x BETWEEN ? AND ?",
                (int64_t[]){range.first.y, range.last.y, range.first.x, range.last.x}, 4);
    bool ok = each_row(store->db, query, take_place, places, err);
    uv_mutex_unlock(&store->mutex);
    return ok;
}

/* Only on top of the version that this process knows, whatever a failed sync left on the disk. */
static bool write_head(map_store *store, const map_head *head, gm_error *err)
{
    const int64_t numbers[] = {(int64_t)store->version, (int64_t)head->version,
                               checksum_of(store->options_check, head, sizeof *head)};
    sqlite3_stmt *update = prepare(
        store->db, "UPDATE map SET version = ?2, checksum = ?3, head = ?4 WHERE version = ?1", numbers, 3);
    if (update)
        sqlite3_bind_blob(update, 4, head, sizeof *head, SQLITE_STATIC);
    return execute(store->db, update, err) &&
           (sqlite3_changes(store->db) == 1 ||
            gm_fail(err, GM_INTERNAL,
                    "the map's file holds another version than the daemon does; restart the daemon"));
}

static bool write_tile(sqlite3 *db, const gm_state_tile *tile, gm_error *err)
{
    const char *sql =
        tile->size ? "INSERT INTO tiles VALUES (?1, ?2, ?3) ON CONFLICT (y, x) DO UPDATE SET cells = ?3"
                   : "DELETE FROM tiles WHERE y = ?1 AND x = ?2";
    sqlite3_stmt *statement = prepare(db, sql, (int64_t[]){tile->place.y, tile->place.x}, 2);
    if (statement && tile->size)
        sqlite3_bind_blob(statement, 3, tile->bytes, (int)tile->size, SQLITE_STATIC);
    return execute(db, statement, err);
}

static bool write_receipt(sqlite3 *db, const map_receipt *receipt, gm_error *err)
{
    const int64_t numbers[] = {(int64_t)receipt->version,  (int64_t)receipt->received,
                               (int64_t)receipt->binned,   (int64_t)receipt->outside,
                               (int64_t)receipt->filtered, (int64_t)receipt->invalid};
    sqlite3_stmt *insert =
        prepare(db, "INSERT INTO receipts VALUES (?1, ?7, ?2, ?3, ?4, ?5, ?6)", numbers, 6);
    if (insert)
        sqlite3_bind_text(insert, 7, receipt->key, -1, SQLITE_STATIC);
    return execute(db, insert, err);
}

static bool write_commit(map_store *store, const map_commit *commit, gm_error *err)
{
    sqlite3 *db = store->db;
    bool ok =
        execute(db, prepare(db, "BEGIN IMMEDIATE", NULL, 0), err) && write_head(store, &commit->head, err);
    for (size_t i = 0; ok && i < commit->tile_count; i++)
        ok = write_tile(db, &commit->tiles[i], err);
    for (size_t i = 0; ok && i < commit->receipt_count; i++)
        ok = write_receipt(db, &commit->receipts[i], err);
    int64_t forgotten = (int64_t)commit->head.version - MAP_RECEIPTS_KEPT;
    return ok && execute(db, prepare(db, "DELETE FROM receipts WHERE version <= ?", &forgotten, 1), err) &&
           execute(db, prepare(db, "COMMIT", NULL, 0), err);
}

/* A commit whose sync failed may be on the disk all the same, and come back after a crash. It does so whole,
 * with its key. The connection stays open, so that until then it stays rolled back, and the next overwrites
 * it. */
bool map_store_commit(map_store *store, const map_commit *commit, gm_error *err)
{
    uv_mutex_lock(&store->mutex);
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    bool ok = write_commit(store, commit, err);
    if (ok)
        store->version = commit->head.version;
    else if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    uv_mutex_unlock(&store->mutex);
    return ok;
}
