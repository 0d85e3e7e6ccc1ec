#include "proto/params_json.h"

#include <stdio.h>

static bool append_scalar(gm_buffer *text, const cJSON *item, gm_error *err)
{
    if (cJSON_IsObject(item) || cJSON_IsArray(item) || cJSON_IsNull(item) ||
        (cJSON_IsNumber(item) && !isfinite(item->valuedouble)))
        return gm_fail(err, GM_BAD_INPUT,
                       "expected a string, a finite number, true, false, or a list of those");
    char digits[GM_EXACT_ROOM];
    const char *word = cJSON_IsNumber(item) ? gm_exact_text(item->valuedouble, digits)
                       : cJSON_IsBool(item) ? (cJSON_IsTrue(item) ? "true" : "false")
                                            : item->valuestring;
    return (!text->size || gm_buffer_append(text, ",", 1, err)) &&
           gm_buffer_append(text, word, strlen(word), err);
}

/* Lists may nest once more, as a matrix does. */
static bool append_value(gm_buffer *text, const cJSON *item, int depth, gm_error *err)
{
    if (!cJSON_IsArray(item) || depth == 2)
        return append_scalar(text, item, err);
    for (const cJSON *child = item->child; child; child = child->next)
        if (!append_value(text, child, depth + 1, err))
            return false;
    return true;
}

static bool add_members(gm_params *params, const cJSON *object, gm_error *err)
{
    bool ok =
        object && (cJSON_IsObject(object) ||
                   gm_fail(err, GM_BAD_INPUT, "expected an object of options, such as {\"resolution\":0.1}"));
    for (const cJSON *member = ok ? object->child : NULL; ok && member; member = member->next) {
        gm_buffer value = {0};
        ok = cJSON_IsNull(member) ||
             ((append_value(&value, member, 0, err) || gm_fail_at(err, "%.64s", member->string)) &&
              gm_buffer_append(&value, "", 1, err) &&
              gm_params_add(params, member->string, (char *)value.bytes, err));
        gm_buffer_free(&value);
    }
    return ok;
}

static double number_in(const cJSON *object, const char *name)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, name));
}

static bool add_grid(gm_params *params, const cJSON *grid, gm_error *err)
{
    const cJSON *origin = cJSON_GetObjectItem(grid, "origin");
    double x = cJSON_GetNumberValue(cJSON_GetArrayItem(origin, 0)),
           y = cJSON_GetNumberValue(cJSON_GetArrayItem(origin, 1));
    double side = number_in(grid, "resolution"), width = number_in(grid, "width"),
           height = number_in(grid, "height");
    if (!isfinite(x + y + side + width + height) || width < 1 || height < 1)
        return gm_fail(
            err, GM_BAD_INPUT,
            "grid: expected origin, resolution, width and height, as GET /v1/maps/NAME gives them");
    /* Bounds grow to whole cells, so ending in the middle of the last is safe from rounding. */
    char resolution[32], bounds[128];
    snprintf(resolution, sizeof resolution, "%.17g", side);
    snprintf(bounds, sizeof bounds, "%.17g,%.17g,%.17g,%.17g", x, y, x + (width - 0.5) * side,
             y + (height - 0.5) * side);
    return gm_params_add(params, "resolution", resolution, err) &&
           gm_params_add(params, "bounds", bounds, err);
}

static bool add_description(gm_params *params, cJSON *description, gm_error *err)
{
    static const char *const not_options[] = {"grid",    "options", "name",     "version", "stamp",
                                              "storage", "extent",  "warnings", "units",   "last_sensor"};
    const cJSON *options = cJSON_GetObjectItem(description, "options");
    gm_params described = {0};
    bool ok = add_grid(&described, cJSON_GetObjectItem(description, "grid"), err) &&
              (!options || add_members(&described, options, err));
    if (cJSON_IsObject(cJSON_GetObjectItem(description, "crs")))
        cJSON_DeleteItemFromObject(description, "crs");
    for (size_t i = 0; i < GM_COUNT_OF(not_options); i++)
        cJSON_DeleteItemFromObject(description, not_options[i]);
    ok = ok && add_members(params, description, err) && gm_params_inherit(params, &described, err);
    gm_params_free(&described);
    return ok;
}

bool gm_params_add_map_json(gm_params *params, const char *text, size_t size, gm_error *err)
{
    cJSON *object = gm_json_parse(text, size, err);
    bool ok = cJSON_IsObject(cJSON_GetObjectItem(object, "grid")) ? add_description(params, object, err)
                                                                  : add_members(params, object, err);
    cJSON_Delete(object);
    return ok;
}
