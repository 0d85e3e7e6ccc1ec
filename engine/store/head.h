/* engine/store/head.h: all that a map holds beside its cells and options. */
#pragma once

#include "engine/crs.h"
#include "grid/fusion/alignment.h"
#include "grid/geometry/geometry.h"

/* A clock that some of a map's batches go by. */
typedef struct {
    double shift;     /* From its stamps to the map's time. */
    double stamp;     /* Its latest. */
    uint64_t batches; /* Whose stamps rose in step with the map's time; 0 if there is no such clock. */
    uint64_t heard;   /* The version that its latest batch made. */
} gm_clock;

enum { GM_OTHER_CLOCKS = 4 };

typedef struct {
    double shift; /* Of the clock that the map shows. */
    gm_clock others[GM_OTHER_CLOCKS];
    uint64_t strangers; /* Batches in a row that were not on the map's clock. */
    double before_leap; /* The map's time before it last leapt ahead... */
    uint64_t doubts;    /* ...and how many more batches must bear that out. */
} gm_clocks;

/* It is stored as it is, so it only ever grows at its end. What an older file lacks reads as zeros. */
typedef struct {
    uint64_t id; /* Random, to tell it from an earlier map of its name. */
    uint64_t version;
    uint64_t moved_at; /* The version that last moved the window, or cleared the whole map. */
    gm_geometry first; /* The window that it was made with. */
    gm_geometry window;
    gm_geometry extent; /* Around all that can be read: for a stored map, wherever it has been. */
    double now;         /* The time of the newest batch; minus infinity before any. */
    double clock;       /* The system's time when `now` was last set. */
    double origin[3];   /* The sensor of the last batch, or of a newer state that was merged in. */
    /* Format 1 ends here. */
    uint64_t wiped_at;       /* The version that last dropped every tile. */
    uint64_t preset_edition; /* Of the built-in presets when it was made: 0 for those of release 1. */
    double start[3];         /* The sensor where the map began. */
    uint64_t start_flags;
    double offset;       /* From the heights that it stores, all of the above too, to those that it shows. */
    uint64_t renewed_at; /* The version that last changed how every cell reads. */
    gm_lean lean;
    double turned_at; /* When it was last pulled sharply towards gravity; 0 if never. */
    gm_clocks clocks;
    gm_stay stay;
    uint64_t fed_fields; /* A bit for each of its channels that has been given its field. */
    gm_crs crs;          /* That of the first batch or state that had one. */
} gm_head;

/* The bits of `start_flags`. */
enum { GM_HAS_START = 1, GM_STARTS_ANEW = 2 /* With the next batch. */ };

/* The map's time, by its senders' clock. */
static inline double gm_stamp_of(const gm_head *head)
{
    return head->now - head->clocks.shift;
}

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

/* The part that is stored. */
static inline size_t gm_head_size(const gm_head *head)
{
    return gm_crs_is_known(&head->crs) ? sizeof *head : offsetof(gm_head, crs);
}

enum { GM_FORMAT_1_HEAD = 232 };
_Static_assert(offsetof(gm_head, crs) == 576 && sizeof(gm_crs) == 6560,
               "docs/file-format.md has the layout of the head");
_Static_assert(offsetof(gm_head, wiped_at) == GM_FORMAT_1_HEAD, "the stored head has changed");
