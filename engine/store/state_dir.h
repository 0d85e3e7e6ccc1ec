/* engine/store/state_dir.h: the directory of stored maps, and the names of the files in it. */
#pragma once

#include <limits.h>

#include "base/error.h"

enum { GM_LONGEST_MAP_NAME = 100 };

typedef struct {
    char path[PATH_MAX - 2 * GM_LONGEST_MAP_NAME]; /* Absolute. */
    int handle;
} gm_state_dir;

/* Only a name that passes may become part of a path. */
bool gm_check_map_name(const char *name, gm_error *err);

/* Makes the directory if need be, and holds it against other daemons until it is closed. */
bool gm_state_dir_open(gm_state_dir *dir, const char *path, gm_error *err);
void gm_state_dir_close(gm_state_dir *dir);

/* A map's file, or with a suffix such as "-wal", one that goes with it. */
void gm_state_dir_file(const gm_state_dir *dir, const char *name, const char *suffix, char path[PATH_MAX]);
bool gm_state_dir_each_map(const gm_state_dir *dir,
                           bool (*visit)(void *context, const char *name, gm_error *err), void *context,
                           gm_error *err);

/* Makes these bytes a new map's file, whole or not at all, and for good. */
bool gm_state_dir_create(const gm_state_dir *dir, const char *name, const void *bytes, size_t size,
                         gm_error *err);
/* Sets *gone once the map's file is, even if the rest then fails. */
bool gm_state_dir_remove(const gm_state_dir *dir, const char *name, bool *gone, gm_error *err);

/* Appends to a file with no name, which is open exactly while *spooled is above 0. Refuses to fill the disk.
 */
bool gm_state_dir_spool(const gm_state_dir *dir, int *handle, uint64_t *spooled, const void *bytes,
                        size_t size, gm_error *err);
