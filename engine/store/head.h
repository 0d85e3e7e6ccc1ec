/* engine/store/head.h: all that a map holds beside its cells and options. */
#pragma once

#include "grid/geometry/geometry.h"

/* It is stored as it is, so it only ever grows at its end. What an older file lacks reads as zeros. */
typedef struct {
    uint64_t id; /* Random, to tell it from an earlier map of its name. */
    uint64_t version;
    uint64_t moved_at; /* The version that last moved the window, or cleared the whole map. */
    gm_geometry first; /* The window that it was made with. */
    gm_geometry window;
    gm_geometry extent; /* Around all that can be read: for a stored map, wherever it has been. */
    double now;         /* The newest stamp; minus infinity before any. */
    double clock;       /* The system's time when `now` was last set. */
    double origin[3];   /* The sensor of the last batch, or of a newer state that was merged in. */
    /* Format 1 ends here. */
    uint64_t wiped_at;       /* The version that last dropped every tile. */
    uint64_t preset_edition; /* Of the built-in presets when it was made: 0 for those of release 1. */
    double start[3];         /* The sensor where the map began. */
    uint64_t start_flags;
} gm_head;

enum { GM_HAS_START = 1, GM_STARTS_ANEW = 2 /* With the next batch. */ };

/* A map of format 1 has only its last sensor. */
static inline const double *gm_start_of(const gm_head *head)
{
    return head->start_flags & GM_HAS_START ? head->start : head->origin;
}

static inline void gm_set_start(gm_head *head, const double start[3])
{
    memmove(head->start, start, sizeof head->start);
    head->start_flags = GM_HAS_START;
}

enum { GM_FORMAT_1_HEAD = 232 };
_Static_assert(offsetof(gm_head, wiped_at) == GM_FORMAT_1_HEAD, "the stored head has changed");
