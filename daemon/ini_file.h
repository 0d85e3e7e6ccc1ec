/* daemon/ini_file.h: INI text as editors save it, through inih. */
#pragma once

#include "base/error.h"

/* [KIND] or [KIND NAME]. Both are empty before the first section. */
typedef struct {
    char kind[64], name[128];
    int line; /* The one that is being handled. */
} gm_ini_section;

/* Is called with a NULL key as each section starts. Kinds and keys come in lower case, and values without
 * quotes or a trailing comment. */
typedef bool gm_ini_handler(void *context, const gm_ini_section *section, const char *key, const char *value,
                            gm_error *err);

/* Stops at the first error, and puts "NAME:LINE: " before it. */
bool gm_ini_read_text(const char *text, const char *name, gm_ini_handler *handle, void *context,
                      gm_error *err);
bool gm_ini_read_file(const char *path, gm_ini_handler *handle, void *context, gm_error *err);
