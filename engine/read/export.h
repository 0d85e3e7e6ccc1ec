/* engine/read/export.h: the exact state of one version of a map, a tile at a time. */
#pragma once

#include "engine/snapshot.h"

typedef struct gm_export gm_export;

/* Of the cells that a box touches, or with NULL all. The snapshot may go after this, but not its map. */
gm_export *gm_export_open(gm_task *task, const gm_snapshot *snapshot, const gm_box *box, gm_error *err);
uint64_t gm_export_size(const gm_export *export);
/* Gives the next bytes, of which there are none only at the end. */
bool gm_export_read(gm_export *export, uint8_t *bytes, size_t room, size_t *size, gm_error *err);
void gm_export_close(gm_export *export); /* Accepts NULL. */
