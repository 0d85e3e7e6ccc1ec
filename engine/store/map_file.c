#include "engine/store/map_file.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "grid/sensors/layout.h"

enum { APPLICATION_ID = 0x474d4150 /* GMAP */, FORMAT = 2, BUSY_WAIT_MS = 2000 };

/* Where SQLite's file header has them. */
enum {
    WRITE_VERSION_AT = 18,
    READ_VERSION_AT = 19,
    USER_VERSION_AT = 60,
    APPLICATION_ID_AT = 68,
    HEADER_SIZE = 100,
};

enum { PAGE_CACHE_BYTES = 16 << 20, LOG_BYTES = 60 << 20 };

static const char format_1[] =
    "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = 1196245328;"
    "CREATE TABLE map (version INTEGER NOT NULL, head BLOB NOT NULL, options TEXT NOT NULL, checksum INTEGER "
    "NOT NULL);"
    "CREATE TABLE tiles (y INTEGER NOT NULL, x INTEGER NOT NULL, cells BLOB NOT NULL, PRIMARY KEY (y, x));"
    "CREATE TABLE receipts (version INTEGER PRIMARY KEY, key TEXT NOT NULL, received INTEGER, binned INTEGER,"
    " outside INTEGER, filtered INTEGER, invalid INTEGER);";

/* Old tiles stay where they are until they are replaced. Their stamp is the map's, as none can be newer. */
#define OLD_ROWS "SELECT y, x, 0 AS edition, -1 AS size, map_stamp() AS stamp"
static const char as_format_2[] = "CREATE TEMP VIEW tiles AS " OLD_ROWS ", cells FROM main.tiles;"
                                  "CREATE TEMP VIEW format_1_tiles AS SELECT * FROM main.tiles;"
                                  "CREATE TEMP VIEW merges AS SELECT 0 AS id, 0 AS version WHERE 0;";
static const char to_format_2[] =
    "DROP VIEW IF EXISTS temp.tiles; DROP VIEW IF EXISTS temp.format_1_tiles; DROP VIEW IF EXISTS "
    "temp.merges;"
    "ALTER TABLE tiles RENAME TO format_1_tiles;"
    "ALTER TABLE map ADD COLUMN untidy INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE tiles (y INTEGER NOT NULL, x INTEGER NOT NULL, edition INTEGER NOT NULL,"
    " size INTEGER NOT NULL, stamp REAL, cells BLOB);"
    "CREATE INDEX tiles_by_place ON tiles (y, x, edition, size, stamp);"
    "CREATE TABLE merges (id INTEGER PRIMARY KEY, version INTEGER NOT NULL);"
    "INSERT INTO tiles " OLD_ROWS ", NULL FROM format_1_tiles;"
    "CREATE TRIGGER drop_format_1_tile AFTER DELETE ON tiles WHEN old.edition = 0"
    " BEGIN DELETE FROM format_1_tiles WHERE y = old.y AND x = old.x; END;"
    "PRAGMA user_version = 2;";

static void map_stamp(sqlite3_context *call, GM_UNUSED int count, GM_UNUSED sqlite3_value **arguments)
{
    sqlite3_result_double(call, ((const gm_head *)sqlite3_user_data(call))->now);
}

static bool offer_stamp(sqlite3 *db, const gm_head *head, gm_error *err)
{
    return sqlite3_create_function(db, "map_stamp", 0, SQLITE_UTF8, (void *)head, map_stamp, NULL, NULL) ==
               SQLITE_OK ||
           gm_out_of_memory(err);
}

static uint32_t checksum_of(uint32_t start, const void *bytes, size_t size)
{
    return (uint32_t)crc32(start, bytes, (unsigned)size);
}

static char *print_options(const gm_params *options)
{
    cJSON *object = cJSON_CreateObject();
    bool ok = object;
    GM_EACH(const gm_param, param, &options->list)
        ok = ok && cJSON_AddStringToObject(object, param->name, param->value);
    char *text = ok ? cJSON_PrintUnformatted(object) : NULL;
    cJSON_Delete(object);
    return text;
}

static bool parse_options(const char *text, gm_params *options, gm_error *err)
{
    cJSON *object = cJSON_Parse(text);
    bool ok = object || gm_out_of_memory(err);
    for (const cJSON *member = object ? object->child : NULL; ok && member; member = member->next)
        ok = !member->string || !member->valuestring ||
             gm_params_add(options, member->string, member->valuestring, err);
    cJSON_Delete(object);
    return ok;
}

/* Large pages store whole tiles sooner. Patches are small, and would have those rewritten for a few bytes. */
static bool fill_new(sqlite3 *db, const gm_head *head, const char *options, bool takes_patches, gm_error *err)
{
    if (!gm_sql_run(db, takes_patches ? "PRAGMA page_size = 4096" : "PRAGMA page_size = 16384", err) ||
        !offer_stamp(db, head, err) || !gm_sql_run(db, format_1, err) || !gm_sql_run(db, to_format_2, err))
        return false;
    sqlite3_stmt *insert =
        GM_SQL(db, "INSERT INTO map (version, head, options, checksum) VALUES (0, ?2, ?3, ?1)",
               checksum_of(checksum_of(0, options, strlen(options)), head, gm_head_size(head)));
    if (insert) {
        sqlite3_bind_blob(insert, 2, head, (int)gm_head_size(head), SQLITE_STATIC);
        sqlite3_bind_text(insert, 3, options, -1, SQLITE_STATIC);
    }
    return gm_sql_execute(db, insert, err);
}

/* Built in memory and put in place whole, so that no crash leaves a file that looks damaged. */
bool gm_map_file_create(const gm_state_dir *dir, const char *name, const gm_head *head,
                        const gm_params *options, bool takes_patches, gm_error *err)
{
    char *text = print_options(options);
    sqlite3 *db = NULL;
    sqlite3_int64 size = 0;
    bool ok = text && sqlite3_open(":memory:", &db) == SQLITE_OK
                  ? fill_new(db, head, text, takes_patches, err)
                  : gm_out_of_memory(err);
    unsigned char *image = ok ? sqlite3_serialize(db, "main", &size, 0) : NULL;
    if (image)
        image[WRITE_VERSION_AT] = image[READ_VERSION_AT] = 2; /* Write-ahead logging. */
    ok = ok && (image ? gm_state_dir_create(dir, name, image, (size_t)size, err) : gm_out_of_memory(err));
    sqlite3_free(image);
    gm_sql_close(db);
    cJSON_free(text);
    return ok;
}

static bool check_format(uint64_t version, gm_error *err)
{
    if (version > FORMAT)
        return gm_fail(
            err, GM_INTERNAL,
            "the map's file has format version %ju, from a newer gridmapd than this one, which reads %d",
            (uintmax_t)version, FORMAT);
    return version > 0 || gm_fail(err, GM_INTERNAL, "the map's file is damaged (it has no format version)");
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

static bool read_head(gm_map_file *file, gm_params *options, gm_error *err)
{
    sqlite3_stmt *row = gm_sql_first_row(file->db, "SELECT version, head, options, checksum FROM map", err);
    if (!row)
        return false;
    const void *blob = sqlite3_column_blob(row, 1);
    const char *text = (const char *)sqlite3_column_text(row, 2);
    size_t size = (size_t)sqlite3_column_bytes(row, 1);
    bool whole = blob && text && size >= GM_FORMAT_1_HEAD;
    if (whole) {
        memcpy(&file->head, blob, GM_MIN(size, sizeof file->head));
        file->options_check = checksum_of(0, text, strlen(text));
        whole = checksum_of(file->options_check, blob, size) == sqlite3_column_int64(row, 3) &&
                file->head.version == (uint64_t)sqlite3_column_int64(row, 0) &&
                gm_crs_is_sound(&file->head.crs);
    }
    bool ok =
        (whole || gm_fail(err, GM_INTERNAL, "the map's file is damaged (its head fails the checksum)")) &&
        (size <= sizeof file->head || gm_fail(err, GM_INTERNAL, "the map's file is from a newer gridmapd")) &&
        (!options || parse_options(text, options, err));
    sqlite3_reset(row);
    return ok;
}

/* An exclusive connection keeps its index of the log in memory, so a full disk cannot stop a map from being
 * read. A read-only disk allows no locks, and no new log: with none there, SQLite is told that the file
 * cannot change. */
static bool connect_to(gm_map_file *file, const gm_state_dir *dir, const char *name, gm_error *err)
{
    /* For all maps together; each would keep 2 MB of pages. */
    sqlite3_soft_heap_limit64(PAGE_CACHE_BYTES);
    static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;"
                                   "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
                                   " PRAGMA journal_size_limit = 67108864";
    char path[PATH_MAX], log[PATH_MAX], uri[3 * PATH_MAX + 32] = "file:", *to = uri + strlen(uri);
    gm_state_dir_file(dir, name, "", path);
    gm_state_dir_file(dir, name, "-wal", log);
    if (!check_header(path, err))
        return false;
    for (const char *from = path; *from; from++)
        to += sprintf(to, strchr("%?#", *from) ? "%%%02x" : "%c", *from);
    bool writable = access(dir->path, W_OK) == 0 && access(path, W_OK) == 0;
    sprintf(to, "%s", writable ? "" : access(log, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
    int flags =
        SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    return (sqlite3_open_v2(uri, &file->db, flags, NULL) == SQLITE_OK &&
            sqlite3_busy_timeout(file->db, BUSY_WAIT_MS) == SQLITE_OK &&
            sqlite3_exec(file->db, settings, NULL, NULL, NULL) == SQLITE_OK) ||
           gm_sql_fail(file->db, false, err);
}

/* A long log holds each page of a busy window several times, and a checkpoint writes only the last. */
static bool space_checkpoints(gm_map_file *file, gm_error *err)
{
    int64_t page_size;
    return gm_sql_number(file->db, "PRAGMA page_size", &page_size, err) &&
           sqlite3_wal_autocheckpoint(file->db, (int)(LOG_BYTES / page_size)) == SQLITE_OK;
}

bool gm_map_file_open(gm_map_file *file, const gm_state_dir *dir, const char *name, gm_params *options,
                      gm_error *err)
{
    *file = (gm_map_file){0};
    /* The log may hold a newer header than the file does. */
    return connect_to(file, dir, name, err) &&
           gm_sql_number(file->db, "PRAGMA user_version", &file->format, err) &&
           check_format((uint32_t)file->format, err) && read_head(file, options, err) &&
           space_checkpoints(file, err) &&
           (file->format == FORMAT ||
            (offer_stamp(file->db, &file->head, err) && gm_sql_run(file->db, as_format_2, err)));
}

bool gm_map_file_migrate(gm_map_file *file, gm_error *err)
{
    if (file->format < FORMAT &&
        !gm_sql_end(file->db, gm_sql_begin(file->db, err) && gm_sql_alter(file->db, to_format_2, err), err))
        return false;
    file->format = FORMAT;
    return true;
}

/* Only on top of the version that this process knows, whatever a failed sync left on the disk. */
bool gm_map_file_write_head(gm_map_file *file, const gm_head *head, gm_error *err)
{
    sqlite3_stmt *update =
        GM_SQL(file->db, "UPDATE map SET version = ?2, checksum = ?3, head = ?4 WHERE version = ?1",
               file->head.version, head->version, checksum_of(file->options_check, head, gm_head_size(head)));
    if (update)
        sqlite3_bind_blob(update, 4, head, (int)gm_head_size(head), SQLITE_STATIC);
    return gm_sql_execute(file->db, update, err) &&
           (sqlite3_changes(file->db) == 1 ||
            gm_fail(err, GM_INTERNAL,
                    "the map's file holds another version than the daemon does; restart the daemon"));
}
