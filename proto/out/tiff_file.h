/* proto/out/tiff_file.h: lets libtiff write into a rope, which borrows the pixels rather than copying them.
 *
 * Set the tags, lend every strip in turn, and close. */
#pragma once

#include <tiffio.h>

#include "base/rope.h"

typedef struct {
    TIFF *tiff;
    gm_rope *rope;
    gm_error *err;
    bool failed;
    /* The file is a header that libtiff comes back to, the strips, and a directory that it writes in any
     * order. */
    uint8_t *header;
    uint64_t header_size, strips_end, position;
    gm_buffer directory;
    const void *lent;
    uint32_t strip_count;
} gm_tiff_file;

/* *file must stay where it is until it is closed. */
bool gm_tiff_open(gm_tiff_file *file, bool big, gm_rope *rope, gm_error *err);
/* The bytes must outlive the rope. */
bool gm_tiff_lend_strip(gm_tiff_file *file, const void *bytes, size_t size);
/* Finishes the file if it is `complete`, and fails if not. */
bool gm_tiff_close(gm_tiff_file *file, bool complete);
/* For the result of a libtiff call: fills the error if it is false and nothing has yet. */
bool gm_tiff_check(gm_tiff_file *file, bool ok);
