/* proto/in/foreign.h: formats that are known but not read, and what to do about each. */
#pragma once

#include "proto/in/cursor.h"

typedef struct {
    const char *what, *way_out;
    const char *magic;
    size_t magic_at;
    bool (*detect)(gm_cursor head); /* For a format with no magic number. */
} gm_foreign_format;

/* NULL for none. */
const gm_foreign_format *gm_detect_foreign(gm_cursor head);
