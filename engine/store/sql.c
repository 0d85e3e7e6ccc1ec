#include "engine/store/sql.h"

bool gm_sql_fail(sqlite3 *db, bool writing, gm_error *err)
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

sqlite3_stmt *gm_sql_prepare(sqlite3 *db, const char *sql, const int64_t *numbers, int count)
{
    sqlite3_stmt *statement = sqlite3_next_stmt(db, NULL);
    while (statement && strcmp(sqlite3_sql(statement), sql) != 0)
        statement = sqlite3_next_stmt(db, statement);
    if (statement)
        sqlite3_clear_bindings(statement);
    else
        sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    for (int i = 0; statement && i < count; i++)
        sqlite3_bind_int64(statement, i + 1, numbers[i]);
    return statement;
}

bool gm_sql_execute(sqlite3 *db, sqlite3_stmt *statement, gm_error *err)
{
    bool ok = (statement && sqlite3_step(statement) == SQLITE_DONE) || gm_sql_fail(db, true, err);
    sqlite3_reset(statement);
    return ok;
}

sqlite3_stmt *gm_sql_first_row(sqlite3 *db, const char *sql, gm_error *err)
{
    sqlite3_stmt *query = gm_sql_prepare(db, sql, NULL, 0);
    int step = query ? sqlite3_step(query) : SQLITE_ERROR;
    if (step == SQLITE_ROW)
        return query;
    if (step == SQLITE_DONE)
        gm_fail(err, GM_INTERNAL, "the map's file is damaged (a row is missing)");
    else
        gm_sql_fail(db, false, err);
    sqlite3_reset(query);
    return NULL;
}

bool gm_sql_each_row(sqlite3 *db, sqlite3_stmt *query, gm_sql_taker *take, void *into, gm_error *err)
{
    int step = SQLITE_ERROR;
    bool ok = true;
    while (ok && query && (step = sqlite3_step(query)) == SQLITE_ROW)
        ok = take(query, into, err);
    ok = ok && (step == SQLITE_DONE || gm_sql_fail(db, false, err));
    sqlite3_reset(query);
    return ok;
}

bool gm_sql_number(sqlite3 *db, const char *sql, int64_t *number, gm_error *err)
{
    sqlite3_stmt *row = gm_sql_first_row(db, sql, err);
    *number = row ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return row;
}

bool gm_sql_run(sqlite3 *db, const char *sql, gm_error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || gm_sql_fail(db, true, err);
}

static void roll_back(sqlite3 *db)
{
    if (!sqlite3_get_autocommit(db))
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
}

bool gm_sql_begin(sqlite3 *db, gm_error *err)
{
    roll_back(db); /* In case the last could not, for lack of memory. */
    return gm_sql_run(db, "BEGIN IMMEDIATE", err);
}

bool gm_sql_end(sqlite3 *db, bool ok, gm_error *err)
{
    ok = ok && gm_sql_run(db, "COMMIT", err);
    roll_back(db);
    return ok;
}

static void drop_statements(sqlite3 *db)
{
    for (sqlite3_stmt *kept; db && (kept = sqlite3_next_stmt(db, NULL));)
        sqlite3_finalize(kept);
}

/* SQLite prepares an outdated statement again while running it. If memory fails just then, it rolls the
 * transaction back, says nothing, and commits that statement alone. */
bool gm_sql_alter(sqlite3 *db, const char *sql, gm_error *err)
{
    drop_statements(db);
    return gm_sql_run(db, sql, err);
}

void gm_sql_close(sqlite3 *db)
{
    drop_statements(db);
    sqlite3_close(db);
}
