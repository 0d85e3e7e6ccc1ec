/* proto/document.h: small JSON documents, on cJSON. Each call that adds says whether it could. */
#pragma once

#include <cjson/cJSON.h>

#include "base/rope.h"
#include "grid/geometry/geometry.h"

/* With a NULL key the item joins an array. Takes the item over, and accepts NULL for it and its parent. */
bool gm_json_add(cJSON *parent, const char *key, cJSON *item);

/* Bytes that are not UTF-8 become U+FFFD. */
cJSON *gm_json_text(const char *text);
/* The fewest digits that read back as the same float64, which cJSON's own printing does not promise. */
enum { GM_EXACT_ROOM = 32 };
const char *gm_exact_text(double number, char text[GM_EXACT_ROOM]);
cJSON *gm_json_exact(double number);
cJSON *gm_json_count(uint64_t count);
/* As bulk numbers are printed, null included. */
cJSON *gm_json_rounded(double number, unsigned decimals);
cJSON *gm_json_grid(const gm_geometry *grid);
/* Hands back the item if `complete`, and else frees it and gives NULL. */
cJSON *gm_json_if(bool complete, cJSON *item);

/* Appends an object, one member to a line, and frees it. NULL is out of memory. An object left open ends
 * after its last member, for the caller to add bulk numbers and "}\n". */
bool gm_json_write(cJSON *object, bool leave_open, gm_rope *rope, gm_error *err);

/* Stricter than cJSON: nothing may follow the value. Any thread may call. */
cJSON *gm_json_parse(const char *text, size_t size, gm_error *err);
