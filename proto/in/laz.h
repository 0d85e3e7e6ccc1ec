/* proto/in/laz.h: the points of a LAZ file, expanded by LASzip in a child process.
 *
 * LASzip trusts its input: a damaged file can make it crash, spin or ask for gigabytes. The child takes that
 * risk, and sends LAS records back through a pipe. */
#pragma once

#include "proto/in/source.h"

typedef struct gm_laz gm_laz;

/* Fails if there is no LASzip. */
gm_laz *gm_laz_open(gm_error *err);
/* Adds those of the cursor's bytes that are new. LASzip seeks, so it needs the whole file. */
bool gm_laz_keep(gm_laz *laz, gm_cursor bytes, gm_error *err);
/* Takes LASzip's own record, once it has been kept. Its offset in the file must be right. */
bool gm_laz_mend_items(gm_laz *laz, gm_cursor record, gm_error *err);
/* Writes records of the stride that was described to the source. */
bool gm_laz_expand(gm_laz *laz, gm_source *source, unsigned format, uint64_t points, gm_error *err);
void gm_laz_close(gm_laz *laz); /* Accepts NULL. */
