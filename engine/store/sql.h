/* engine/store/sql.h: SQLite's calls, with this project's errors. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* Fills the error from the connection's last, and returns false. A failed write is GM_NO_SPACE. */
bool gm_sql_fail(sqlite3 *db, bool writing, gm_error *err);
/* A statement with its first parameters bound to whole numbers. NULL on failure, which the rest accept.
 * The connection keeps it for the next time, so reset it after use. */
sqlite3_stmt *gm_sql_prepare(sqlite3 *db, const char *sql, const int64_t *numbers, int count);
#define GM_SQL(db, sql, ...)                                                                                 \
    gm_sql_prepare(db, sql, (const int64_t[]){__VA_ARGS__},                                                  \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Runs statements that write. */
bool gm_sql_run(sqlite3 *db, const char *sql, gm_error *err);
/* The same for those that change the tables. No statement may be in use. */
bool gm_sql_alter(sqlite3 *db, const char *sql, gm_error *err);
/* These two reset the statement. */
bool gm_sql_execute(sqlite3 *db, sqlite3_stmt *statement, gm_error *err);
typedef bool gm_sql_taker(sqlite3_stmt *row, void *into, gm_error *err);
bool gm_sql_each_row(sqlite3 *db, sqlite3_stmt *query, gm_sql_taker *take, void *into, gm_error *err);
/* NULL, with the error filled, if the query gives no row. */
sqlite3_stmt *gm_sql_first_row(sqlite3 *db, const char *sql, gm_error *err);
bool gm_sql_number(sqlite3 *db, const char *sql, int64_t *number, gm_error *err);

void gm_sql_close(sqlite3 *db); /* Accepts NULL. */

bool gm_sql_begin(sqlite3 *db, gm_error *err);
/* Commits if `ok`, and else, or if that fails, rolls back. */
bool gm_sql_end(sqlite3 *db, bool ok, gm_error *err);
