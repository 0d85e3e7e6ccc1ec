/* engine/store/zone_table.h: a map's zones in its file, which has no such table until the first is stored. */
#pragma once

#include "engine/store/sql.h"
#include "engine/zones.h"

/* Into an empty set. Release it also after a failure. */
bool gm_read_zone_table(sqlite3 *db, gm_zones **zones, gm_error *err);
/* Within a transaction. */
bool gm_write_zone_table(sqlite3 *db, const gm_zones *zones, gm_error *err);
