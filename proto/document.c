#include "proto/document.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "grid/output/decimal.h"

bool gm_json_add(cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return true;
    cJSON_Delete(item);
    return false;
}

cJSON *gm_json_if(bool complete, cJSON *item)
{
    if (complete)
        return item;
    cJSON_Delete(item);
    return NULL;
}

/* The length of the UTF-8 character at `at`, or 0 if it is ill-formed. */
static size_t character_length(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    bool overlong = (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xf0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xed && at[1] > 0x9f) || (at[0] == 0xf4 && at[1] > 0x8f);
    return overlong || no_character ? 0 : length;
}

cJSON *gm_json_text(const char *text)
{
    char *clean = malloc(3 * strlen(text) + 1), *to = clean;
    if (!clean)
        return NULL;
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        to = length ? mempcpy(to, text, length) : stpcpy(to, "\xef\xbf\xbd");
        text += length ? length : 1;
    }
    *to = 0;
    cJSON *item = cJSON_CreateString(clean);
    free(clean);
    return item;
}

const char *gm_exact_text(double number, char text[GM_EXACT_ROOM])
{
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, GM_EXACT_ROOM, "%.*g", digits, number + 0.0);
        if (strtod(text, NULL) == number)
            break;
    }
    return text;
}

cJSON *gm_json_exact(double number)
{
    char text[GM_EXACT_ROOM];
    return isfinite(number) ? cJSON_CreateRaw(gm_exact_text(number, text)) : cJSON_CreateNull();
}

cJSON *gm_json_count(uint64_t count)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, count);
    return cJSON_CreateRaw(text);
}

cJSON *gm_json_rounded(double number, unsigned decimals)
{
    if (gm_is_null(number))
        return cJSON_CreateNull();
    char text[GM_NUMBER_ROOM + 1];
    gm_decimal rounded = gm_decimal_of(number, decimals);
    *gm_put_decimal(text, &rounded) = 0;
    return cJSON_CreateRaw(text);
}

cJSON *gm_json_grid(const gm_geometry *grid)
{
    gm_box edges = gm_geometry_bounds(grid);
    cJSON *object = cJSON_CreateObject(), *origin = cJSON_AddArrayToObject(object, "origin");
    return gm_json_if(gm_json_add(origin, NULL, gm_json_exact(edges.xmin)) &&
                          gm_json_add(origin, NULL, gm_json_exact(edges.ymin)) &&
                          gm_json_add(object, "resolution", gm_json_exact(grid->resolution)) &&
                          gm_json_add(object, "width", gm_json_count(grid->width)) &&
                          gm_json_add(object, "height", gm_json_count(grid->height)),
                      object);
}

bool gm_json_write(cJSON *object, bool leave_open, gm_rope *rope, gm_error *err)
{
    bool ok = object ? gm_rope_borrow(rope, "{", 1, err) : gm_out_of_memory(err);
    for (const cJSON *member = object ? object->child : NULL; ok && member; member = member->next) {
        char *value = cJSON_PrintUnformatted(member);
        ok = value
                 ? gm_rope_printf(rope, err, "\"%s\":%s%s", member->string, value, member->next ? ",\n " : "")
                 : gm_out_of_memory(err);
        cJSON_free(value);
    }
    cJSON_Delete(object);
    return ok && (leave_open || gm_rope_borrow(rope, "}\n", 2, err));
}

cJSON *gm_json_parse(const char *text, size_t size, gm_error *err)
{
    /* cJSON notes its errors in a global. */
    static pthread_mutex_t parsing = PTHREAD_MUTEX_INITIALIZER;
    if (size == 0) {
        gm_fail(err, GM_BAD_INPUT, "the body is empty, and must be JSON");
        return NULL;
    }
    const char *end = text;
    pthread_mutex_lock(&parsing);
    errno = 0;
    cJSON *value = cJSON_ParseWithLengthOpts(text, size, &end, false);
    bool lacked_memory = !value && errno == ENOMEM;
    pthread_mutex_unlock(&parsing);
    if (lacked_memory) {
        gm_out_of_memory(err);
        return NULL;
    }
    while (value && end < text + size && *end && strchr(" \t\r\n", *end))
        end++;
    if (value && end == text + size)
        return value;
    cJSON_Delete(value);
    gm_fail(err, GM_BAD_INPUT, "the body is not valid JSON at byte %td, near '%.*s'", end - text,
            (int)GM_MIN(text + size - end, 24), end);
    return NULL;
}
