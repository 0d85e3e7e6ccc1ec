/* engine/store/state_dir.h: the directory of stored maps, and the names of the files in it. */
#pragma once

#include <limits.h>

#include "base/error.h"

enum { MAP_LONGEST_NAME = 100 };

typedef struct {
    char path[PATH_MAX - 2 * MAP_LONGEST_NAME]; /* Absolute. */
    int handle;
} state_dir;

/* Only a name that passes may become part of a path. */
bool map_check_name(const char *name, gm_error *err);

/* Makes the directory if need be, and holds it against other daemons until it is closed. */
bool state_dir_open(state_dir *dir, const char *path, gm_error *err);
void state_dir_close(state_dir *dir);

/* A map's file, or with a suffix such as "-wal", one that goes with it. */
void state_dir_file(const state_dir *dir, const char *name, const char *suffix, char path[PATH_MAX]);
bool state_dir_each_map(const state_dir *dir, bool (*visit)(void *context, const char *name, gm_error *err),
                        void *context, gm_error *err);

/* Makes these bytes a new map's file, whole or not at all, and for good. */
bool state_dir_create(const state_dir *dir, const char *name, const void *bytes, size_t size, gm_error *err);
/* Sets *gone once the map's file is, even if the rest then fails. */
bool state_dir_remove(const state_dir *dir, const char *name, bool *gone, gm_error *err);
