/* engine/read/paths.h: whether a robot can follow paths over a map. */
#pragma once

#include "engine/read/footprint.h"
#include "engine/snapshot.h"

enum { GM_MOST_PATHS = 1 << 20, GM_MOST_POSES = 1 << 21 /* In all. */ };

/* In host memory. */
typedef struct {
    gm_footprint footprint;
    const void *poses; /* x, y and yaw of each, path after path. */
    bool is_float32;
    const uint32_t *starts; /* Of each path, and then the end. NULL if all have `length` poses. */
    uint32_t count, length;
} gm_paths;

enum { GM_PATH_FREE, GM_PATH_UNKNOWN, GM_PATH_BLOCKED };

typedef struct {
    int32_t verdict;
    int32_t at; /* The pose from which it first touches such a cell; -1 if it is free. */
} gm_path_verdict;

/* By the layer `occupancy`. Fills an empty buffer with a gm_path_verdict for each path. */
bool gm_check_paths(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
                    const gm_paths *paths, gm_buffer *verdicts, gm_error *err);
