/* engine/store/map_file.h: making, opening and migrating a map's SQLite file. docs/file-format.md has the
 * formats. */
#pragma once

#include "engine/options/params.h"
#include "engine/store/head.h"
#include "engine/store/sql.h"
#include "engine/store/state_dir.h"

typedef struct {
    sqlite3 *db;
    int64_t format;
    gm_head head;           /* Of the last commit. */
    uint32_t options_check; /* The checksum starts from that of the options. */
} gm_map_file;

bool gm_map_file_create(const gm_state_dir *dir, const char *name, const gm_head *head,
                        const gm_params *options, bool takes_patches, gm_error *err);
/* Reads the head, and the options unless they are NULL. An older format is left as it is, and can be queried
 * as the newest. Close the connection also after a failure. */
bool gm_map_file_open(gm_map_file *file, const gm_state_dir *dir, const char *name, gm_params *options,
                      gm_error *err);
/* Brings it to the newest format, whole or not at all. No tile is read or written for that. */
bool gm_map_file_migrate(gm_map_file *file, gm_error *err);
/* Within a transaction. The caller sets the file's head once that is committed. */
bool gm_map_file_write_head(gm_map_file *file, const gm_head *head, gm_error *err);
