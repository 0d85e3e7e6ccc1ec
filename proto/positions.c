#include "proto/positions.h"

#include "engine/options/values.h"
#include "proto/document.h"

bool gm_positions_from_list(const char *text, gm_buffer *positions, gm_error *err)
{
    size_t room = strlen(text) / 2 + 1, count;
    if (!gm_buffer_reserve(positions, room * sizeof(double), err))
        return false;
    if (!gm_parse_list(text, (double *)positions->bytes, room, &count, err))
        return gm_fail_at(err, "at");
    positions->size = count / 2 * 2 * sizeof(double);
    return count % 2 == 0 ||
           gm_fail(err, GM_BAD_INPUT, "at has %zu numbers, and must have pairs: X,Y,X,Y,...", count);
}

static bool is_coordinate(const cJSON *item)
{
    return cJSON_IsNumber(item) && isfinite(item->valuedouble);
}

static bool add_rows(const cJSON *rows, gm_buffer *positions, gm_error *err)
{
    if (!rows || !cJSON_IsArray(rows))
        return gm_fail(err, GM_BAD_INPUT, "expected a list of positions, such as [[0,0],[1,2.5]]");
    size_t number = 1;
    for (const cJSON *row = rows->child; row; row = row->next, number++) {
        const cJSON *x = cJSON_IsArray(row) ? row->child : NULL, *y = x ? x->next : NULL;
        if (!y || !is_coordinate(x) || !is_coordinate(y) || (y->next && y->next->next))
            return gm_fail(err, GM_BAD_INPUT, "position %zu is not [X,Y] with finite numbers", number);
        if (!gm_buffer_append(positions, (double[]){x->valuedouble, y->valuedouble}, 2 * sizeof(double), err))
            return false;
    }
    return true;
}

bool gm_positions_from_json(const char *text, size_t size, gm_buffer *positions, gm_error *err)
{
    cJSON *value = gm_json_parse(text, size, err);
    const cJSON *rows = value;
    if (cJSON_IsObject(value))
        rows = cJSON_GetObjectItem(value, cJSON_HasObjectItem(value, "points") ? "points" : "positions");
    bool ok = value && add_rows(rows, positions, err);
    cJSON_Delete(value);
    return ok;
}
