/* engine/store/rows.h: what the store's own files share: its insides, and the rows of its table of tiles. */
#pragma once

#include <pthread.h>

#include "engine/store/map_file.h"
#include "engine/store/view.h"
#include "engine/zones.h"

struct gm_store {
    pthread_mutex_t gate; /* The next in line holds it, so that a loop of short turns cannot keep the file. */
    pthread_mutex_t mutex; /* For the file, and all down to `pinning`. */
    gm_map_file file;
    gm_zones *zones;       /* Those in the file, held. */
    gm_tile_range untidy;  /* Around the rows that may have to go. */
    gm_tile_range tidying; /* What a pass that is under way took over from that. */
    gm_tile_place next_to_tidy;
    bool has_shrunk; /* Its free pages are to go back to the disk. */
    double expired_before;
    int64_t staging; /* The key of the rows that are being staged; else 0. */

    pthread_mutex_t pinning;
    LIST_HEAD(, gm_store_view) views;
};

/* One edition of a tile, as the index has it. */
typedef struct {
    gm_tile_place place;
    int64_t key;      /* Its column `edition`, which is negative if it was staged. */
    uint64_t edition; /* Of a staged row that no commit has adopted, past every version. */
    int64_t size;     /* 0 for a removal, -1 where format 1 left it unsaid, and negated for a patch. */
    double newest;
} gm_row;

/* Fails once the map is deleted. Unlock also then, which passes `ok` on. */
bool gm_store_lock(gm_store *store, gm_error *err);
bool gm_store_unlock(gm_store *store, bool ok);

/* Replaces `rows` with those of the next places in the range, and moves *next past them. */
bool gm_read_rows(sqlite3 *db, const gm_tile_range *range, gm_tile_place *next, gm_buffer *rows,
                  gm_error *err);
bool gm_read_rows_at(sqlite3 *db, gm_tile_place place, gm_buffer *rows, gm_error *err);
bool gm_delete_row(sqlite3 *db, gm_tile_place place, int64_t key, gm_error *err);
const gm_row *gm_rows_end(const gm_buffer *rows);
/* Past the rows of the same place. */
const gm_row *gm_next_place(const gm_row *first, const gm_row *end);
static inline bool gm_is_patch(const gm_row *row)
{
    return row->size < -1;
}

/* Of one place's rows, the whole tile under a patch; of any other row, itself. */
const gm_row *gm_row_under(const gm_row *top, const gm_row *first, const gm_row *end);
/* Whether `one` is that row, `top`, or a patch between them. False for no `top`. */
bool gm_row_is_part_of(const gm_row *one, const gm_row *top, const gm_row *first, const gm_row *end);
/* Of all those rows together. */
int64_t gm_size_with_patches(const gm_row *top, const gm_row *first, const gm_row *end);
/* Of one place's rows; NULL if the view sees none. */
const gm_row *gm_row_seen_by(const gm_store_view *view, const gm_row *first, const gm_row *end);
