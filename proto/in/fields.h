/* proto/in/fields.h: the `fields` option, and the names of number types. */
#pragma once

#include "proto/in/columns.h"

/* Fills the columns, which have a type only if the text gives types or is a preset. *size is where the last
 * field ends: 0 without types. */
bool gm_fields_parse(const char *text, gm_columns *columns, uint32_t *size, gm_error *err);

/* f32, float32 and float are all GM_F32. GM_ABSENT for an unknown name. */
gm_type gm_type_named(gm_cursor name);
/* From the letter that PCD and NumPy use (i, u or f, in either case) and a size in bytes. */
gm_type gm_type_sized(uint8_t letter, uint64_t size);
