#include "proto/positions.h"

#include "engine/options/values.h"
#include "proto/document.h"
#include "proto/in/npy.h"

/* What the largest body holds as float32. */
enum { MOST_BINARY_POSITIONS = 1 << 23 };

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

static bool add_json(const char *text, size_t size, gm_buffer *positions, gm_error *err)
{
    cJSON *value = gm_json_parse(text, size, err);
    const cJSON *rows = value;
    if (cJSON_IsObject(value))
        rows = cJSON_GetObjectItem(value, cJSON_HasObjectItem(value, "points") ? "points" : "positions");
    bool ok = value && add_rows(rows, positions, err);
    cJSON_Delete(value);
    return ok;
}

static bool check_array(const gm_npy_array *array, size_t size, gm_error *err)
{
    uint32_t item_size = gm_type_size(array->item.type);
    if (!array->data_at)
        return gm_fail(err, GM_BAD_INPUT, "cut off at byte %zu, in the header; send the whole file", size);
    if (!item_size || (array->fortran && array->dimensions > 2))
        return gm_fail(err, GM_BAD_INPUT,
                       "expected plain numbers in C order; save numpy.ascontiguousarray(array, 'float64')");
    if (array->last != 2 && array->last != 3)
        return gm_fail(err, GM_BAD_INPUT, "positions have the shape (N, 2), and the last axis has %ju items",
                       (uintmax_t)array->last);
    if ((gm_u128)array->items * item_size != size - array->data_at)
        return gm_fail(
            err, GM_BAD_INPUT,
            "the header promises %ju numbers of %u bytes, and %zu bytes follow it; send one whole file",
            (uintmax_t)array->items, item_size, size - array->data_at);
    return array->items / array->last <= MOST_BINARY_POSITIONS ||
           gm_fail(err, GM_TOO_LARGE, "there may be at most %d positions; ask for them in parts",
                   MOST_BINARY_POSITIONS);
}

static bool add_npy(gm_cursor file, gm_buffer *positions, gm_error *err)
{
    gm_npy_array array;
    if (!gm_npy_read_header(file, &array, err) || !check_array(&array, gm_left(&file), err))
        return false;
    size_t rows = array.items / array.last, item_size = gm_type_size(array.item.type);
    if (!gm_buffer_reserve(positions, (rows + 1) * 2 * sizeof(double), err))
        return false;
    double *numbers = (double *)positions->bytes;
    for (size_t i = 0; i < 2 * rows; i++) {
        size_t item = array.fortran ? i % 2 * rows + i / 2 : i / 2 * array.last + i % 2;
        numbers[i] = gm_field_read(&array.item, file.at + array.data_at + item * item_size);
        if (!isfinite(numbers[i]))
            return gm_fail(err, GM_BAD_INPUT, "position %zu is not [X,Y] with finite numbers", i / 2 + 1);
    }
    positions->size = rows * 2 * sizeof(double);
    return true;
}

bool gm_positions_from_body(const uint8_t *bytes, size_t size, gm_buffer *positions, gm_error *err)
{
    if (!size || !gm_is_npy(gm_span(bytes, bytes + size)))
        return add_json((const char *)bytes, size, positions, err);
    return add_npy(gm_span(bytes, bytes + size), positions, err) || gm_fail_at(err, "NPY");
}
